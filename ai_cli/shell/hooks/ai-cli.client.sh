# What follows is the same in bash and zsh: it has ai-cli save around a line that the shell runs.
# A helper does that. It starts at the first line that may change a file, and ends by itself.

# The globals are arrays, which `set -a` doesn't export.
if [[ -z ${_ai_cli_id-} ]]; then
    _ai_cli_id=("$$-$RANDOM$RANDOM") _ai_cli_folder=("$PWD") _ai_cli_lines=() _ai_cli_last=('') _ai_cli_status=('')
    _ai_cli_line=('') _ai_cli_shown=('')  # the running line; and again, unless the history hides it
    _ai_cli_judged=('')                   # that line as the helper gets it
    _ai_cli_word=('')                     # the helper's last word on that line, or `reader`
    _ai_cli_fault=('') _ai_cli_retry=(0)  # why Enter is unprotected, and when to try again
    _ai_cli_helper=("${TMPDIR:-/tmp}/ai-cli-$_ai_cli_id")
    [[ ! -O ${XDG_RUNTIME_DIR-} ]] || _ai_cli_helper=("$XDG_RUNTIME_DIR/ai-cli-$_ai_cli_id")
fi

# Run in a subshell, so that the shell gets no job, descriptor or trap of ours. Makes request $1, and prints the
# last word of the answer: the helper's, or `lost` if none came, or none if the line is cancelled.
# Messages go to descriptor 9.
_ai_cli_ask() {
    local _ai_verb=$1 _ai_word=ended _ai_text='' _ai_started=''
    if [[ $1 != end ]] && ! _ai_cli_is_on; then
        _ai_word=skipped
    elif [[ $1 != end ]] && ! _ai_cli_program > /dev/null; then
        _ai_word=failed _ai_text='ai-cli is not on the PATH'
    else
        builtin trap '' TSTP QUIT
        builtin trap '_ai_cli_give_up; _ai_cli_cancel interrupted' INT
        _ai_cli_converse
    fi
    [[ $_ai_word != hold ]] || _ai_cli_confirm
    if [[ $_ai_word == failed || $_ai_word == lost ]] && [[ -z $_ai_cli_fault ]]; then
        builtin printf 'ai-cli: Enter is unprotected: %s\n' "$_ai_text" >&9
    fi
    builtin printf '%s %s\n' "$_ai_word" "$_ai_text"
}

_ai_cli_is_on() {
    case ${AI_CLI_PROTECT-} in [Oo][Ff][Ff] | [Ff][Aa][Ll][Ss][Ee] | [Nn][Oo] | 0) return 1 ;; esac
    ((_ai_cli_retry >= 0 && (_ai_cli_retry == 0 || SECONDS >= _ai_cli_retry)))
}

_ai_cli_converse() {
    _ai_cli_connect && _ai_cli_request "$_ai_verb" 3
    [[ $_ai_word == ended ]] || return 0
    _ai_word=failed _ai_text='its helper ended while the line ran'
    [[ $_ai_verb != end ]] || return 0
    _ai_word=lost _ai_text="$_ai_cli_helper can't be made"
    [[ -d $_ai_cli_helper ]] || command mkdir -m 700 -- "$_ai_cli_helper"
    ! _ai_cli_is_private || command mkfifo -- "$_ai_cli_helper/requests" "$_ai_cli_helper/answers"
    _ai_cli_connect anew || return 0
    _ai_cli_request "$_ai_verb" 10
    [[ $_ai_word != ended ]] || _ai_word=lost _ai_text='its helper does not start; try `ai-cli doctor`'
    if [[ $_ai_word == lost ]]; then
        builtin kill "$_ai_started"
        command rm -rf -- "$_ai_cli_helper"
    fi
}

_ai_cli_is_private() { [[ -O $_ai_cli_helper && ! -L $_ai_cli_helper ]]; }

# No open blocks, and since only the helper keeps the answers open for writing, its end shows at once.
_ai_cli_connect() {
    _ai_cli_is_private && [[ -p $_ai_cli_helper/requests && -p $_ai_cli_helper/answers ]] || return 1
    exec 7<&- 6<&-
    exec 7<> "$_ai_cli_helper/requests" 8<> "$_ai_cli_helper/answers" 6< "$_ai_cli_helper/answers"
    if [[ -n ${1-} ]]; then
        "$(_ai_cli_program)" --serve-hook "$_ai_cli_helper" "$$" <&7 >&8 2> /dev/null 6<&- 7<&- 8<&- 9<&- &
        _ai_started=$!
    fi
    exec 8<&-
}

# Sends verb $1, and reads the answers until the last, or a silence of $2 seconds.
_ai_cli_request() {
    local _ai_number _ai_wanted=${_ai_now-$BASHPID$RANDOM} _ai_heard _ai_erase=''
    case $1 in
        begin | resume) _ai_cli_describe ;;
        end) builtin printf '%s\0' jobs '' "$(_ai_cli_new_jobs)" ;;
    esac >| "$_ai_cli_helper/report"
    [[ $1 != begin ]] || _ai_cli_jobs >| "$_ai_cli_helper/jobs"
    builtin printf '%s\n' "$_ai_wanted $1" >&7
    while _ai_heard=$SECONDS && IFS=' ' builtin read -r -t "$2" -u 6 _ai_number _ai_word _ai_text; do
        [[ $_ai_number == "$_ai_wanted" ]] || continue
        builtin printf %s "$_ai_erase" >&9
        _ai_erase=''
        case $_ai_word in
            wait) [[ -z $_ai_text ]] || { builtin printf %s "$_ai_text" >&9 && _ai_erase=$'\r\e[K'; } ;;
            say) builtin printf '%s\n' "$_ai_text" >&9 ;;
            *) return 0 ;;
        esac
    done
    builtin printf %s "$_ai_erase" >&9
    _ai_word=ended
    ((SECONDS - _ai_heard < 2)) || _ai_word=lost _ai_text='its helper does not answer'
    _ai_cli_give_up
}

# What was saved before a line is wanted even if we don't wait for the comparison after it.
_ai_cli_give_up() { [[ $_ai_verb == end ]] || builtin printf '0 drop\n' >&7; }

_ai_cli_new_jobs() {
    local _ai_job _ai_before
    _ai_before=$'\n'$(< "$_ai_cli_helper/jobs")$'\n'
    while builtin read -r _ai_job; do
        [[ $_ai_before == *$'\n'"$_ai_job"$'\n'* ]] || builtin printf '%s ' "$_ai_job"
    done <<< "$(_ai_cli_jobs)"
}

_ai_cli_confirm() {
    local _ai_reply=''
    _ai_cli_drop_typed_ahead
    builtin printf '%s ' "$_ai_text" >&9
    builtin read -r _ai_reply
    if [[ $_ai_reply == yes ]]; then
        _ai_cli_request go 3
        [[ $_ai_word != ended ]] || _ai_word=failed _ai_text='its helper has ended'
    else
        _ai_cli_give_up
        builtin printf 'ai-cli: not run' >&9
        _ai_cli_cancel
    fi
}

# Takes in what _ai_cli_ask printed.
_ai_cli_note() {
    _ai_cli_word=${1%% *}
    case $_ai_cli_word in
        done) _ai_cli_fault='' _ai_cli_retry=0 ;;
        failed) _ai_cli_fault=${1#* } ;;
        lost) _ai_cli_fault=${1#* } _ai_cli_retry=$((SECONDS + 300)) ;;
        off) _ai_cli_retry=-1 ;;
    esac
}

# Closes the line's undo entry. A call of ours in a subshell may have opened one without our knowing.
_ai_cli_end() {
    [[ $_ai_cli_word == done || ($_ai_cli_word == idle && $_ai_cli_line == *ai*) ]] || return 0
    _ai_cli_word=idle
    _ai_cli_note "$(_ai_cli_ask end && :)"
}

# Saves for what follows a call of ours: a command that it has handed to the shell, and the rest of the line.
_ai_cli_after_call() {
    if [[ $_ai_cli_word == done || $_ai_cli_word == idle ]]; then
        [[ ${1-} == query ]] || _ai_cli_note "$(_ai_cli_judged+=${_ai_saves:+$'\n'$_ai_run} && _ai_cli_ask resume)"
    elif [[ -n $_ai_saves ]]; then
        _ai_cli_note "$(_ai_cli_judged=$_ai_run _ai_cli_shown=$_ai_run && _ai_cli_ask begin)"
        [[ -n $_ai_cli_word ]] || _ai_run=''
    fi
}

# Keeps a line that has ended with status $1 for `fix`, and, if nothing was saved for it, for `undo`.
_ai_cli_keep() {
    case $_ai_cli_word in
        reader | done | idle) ;;
        *) _ai_cli_lines+=(typed "$1 ${2:-0} $_ai_cli_folder" "$_ai_cli_shown") ;;
    esac
    ((${#_ai_cli_lines[@]} <= 150)) || _ai_cli_lines=("${_ai_cli_lines[@]:3}")
    case ";$_ai_cli_line " in
        *[\;\&\|\(]ai\ * | *[\;\&\|\(]\ ai\ * | *[\;\&\|\(]ai-cli\ * | *[\;\&\|\(]\ ai-cli\ *) return 0 ;;
    esac
    _ai_cli_last=$_ai_cli_line _ai_cli_status=$1
    ((${#_ai_cli_last} < 30000)) || _ai_cli_last='' # too long for a variable of the environment
}

# The part of a call's report that is about the lines.
_ai_cli_report_lines() {
    local running=$_ai_cli_shown fault=$_ai_cli_fault
    case $_ai_cli_word in reader | done | idle) running='' ;; esac
    [[ -n $fault ]] || _ai_cli_is_on || fault=off
    builtin printf '%s\0' ${_ai_cli_lines[@]+"${_ai_cli_lines[@]}"} running "- 0 $_ai_cli_folder" "$running" \
        runs '' '' fault '' "$fault"
    [[ $_ai_cli_line != ' '* || -n $_ai_cli_shown ]] || builtin printf '%s\0' hidden '' ''
}

# Whether words $1, which follow `ai`, are English, and so no patterns for the shell to expand.
_ai_cli_is_request() {
    case " $1 " in
        *' --command '* | ' query '*) return 1 ;;
        ' explain '*) [[ $1 == *'?' ]] ;;
    esac
}

# Sets the caller's _ai_typed to line $1. If that is a request, what the shell would trip over in its first
# words is escaped: the apostrophe of "what's", brackets, and the # of "issue #12".
_ai_cli_escape_request() {
    local head=${1:0:500} mark
    _ai_typed=$1
    [[ $1 == 'ai '[!\(]* || $1 == 'ai-cli '[!\(]* ]] && _ai_cli_is_request "${1#* }" || return 0
    head=${head%%[\"\\\`\$\;\|\&\<\>$'\n']*}
    head=${head%%[ =]\'*}
    _ai_typed=${1:${#head}}
    for mark in \' \( \) \#; do head=${head//"$mark"/\\$mark}; done
    _ai_typed=${head//' \# '/ # }$_ai_typed
}
