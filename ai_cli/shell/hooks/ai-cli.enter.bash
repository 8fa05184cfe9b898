# Finding the line that bash is about to run. The Enter key collects its rows, which the history may hide, and
# tells a line of known readers. For any other, PS0 asks the helper: bash expands it just before the line runs.

# Bound to Enter. Its argument keeps $_.
_ai_cli_enter() {
    local _ai_typed=$READLINE_LINE _ai_ps0=${PS0-}
    builtin unset -f _ai_cli_
    [[ ${PROMPT_COMMAND[*]-} == *_ai_cli_prompt* ]] || _ai_cli_prompt
    [[ -z $_ai_cli_reply ]] || return 0 # this is a running line's `read -e`
    if [[ -z $_ai_cli_rows ]]; then
        _ai_cli_escape_request "$READLINE_LINE"
        READLINE_LINE=$_ai_typed
    fi
    if [[ -o histexpand && ($_ai_typed == *'!'[!\ =]* || $_ai_typed == ^*) ]]; then
        # Where that fails, or is to be verified, bash doesn't take the row.
        _ai_typed=$(builtin history -p -- "$_ai_typed") || return 0
        [[ $_ai_typed == "$READLINE_LINE" ]] || ! builtin shopt -q histverify || return 0
    fi
    _ai_cli_rows+=$_ai_typed$'\n' _ai_cli_reads='' _ai_cli_has_more=0
    ! _ai_cli_only_reads "$_ai_cli_rows" || _ai_cli_reads='reader '
    [[ $_ai_ps0 == *_ai_cli_begin* ]] || _ai_cli_reply='skipped ' # bash reads PS0 at the prompt
    _ai_cli_install
    # A key's command upsets bash's parser inside a quote or a bracket, so later rows are left to the history.
    case $_ai_cli_rows in *[\'\"\`\\\(]* | *'${'* | *'$['* | *'[['* | *'<<'* | *case*) _ai_cli_listen '' ;; esac
}

# Has Enter type $1 before it accepts the line.
_ai_cli_listen() {
    local keymap
    [[ -o emacs || -o vi ]] && ((_ai_cli_version >= 404)) || return 0
    for keymap in emacs vi-insert vi-command; do builtin bind -m "$keymap" "\"\e[974~\": \"$1\""; done
}

# Whether each command of rows $1 is a known reader, once its aliases are expanded.
_ai_cli_only_reads() {
    local rest piece name seen _ai_part pieces='' reader='@READER@' LC_ALL=C
    ((${#1} < 2000)) || return 1
    rest=${1//'2>&1'/} rest=${rest//[|&$'\n']/;}
    while [[ -n $rest ]]; do
        piece=${rest%%;*} rest=${rest#*;} seen=' '
        while piece=${piece#"${piece%%[! ]*}"} name=${piece%% *} && [[ -n $name && $seen != *" $name "* ]]; do
            seen+="$name "
            [[ -z ${BASH_ALIASES[$name]+set} ]] || piece=${BASH_ALIASES[$name]}${piece#"$name"}
            [[ $piece != *[\;$'\n']* && ${BASH_ALIASES[$name]-} != *' ' ]] || return 1
        done
        [[ -z $name || ' ai ai-cli cd pushd popd ' == *" $name "* ]] || ! declare -F -- "$name" || return 1
        pieces+=${piece:+$piece;}
    done
    # Compiling the expression is most of the cost, so all pieces are matched at once.
    reader="^(${reader:1:${#reader}-2};)*\$"
    if ((_ai_cli_version < 501)) && [[ -n ${BASH_REMATCH-} ]]; then
        ([[ $pieces =~ $reader ]]) # there it is read-only
    else
        _ai_cli_matches "$pieces" "$reader"
    fi
}

# Sets the caller's _ai_part to the groups, and leaves BASH_REMATCH as it was; before bash 5.1, empty.
_ai_cli_matches() {
    local before=(${BASH_REMATCH[@]+"${BASH_REMATCH[@]}"}) status=0
    [[ $1 =~ $2 ]] && _ai_part=("${BASH_REMATCH[@]}") || status=1
    if ((_ai_cli_version < 501)); then [[ a =~ b ]]; else BASH_REMATCH=(${before[@]+"${before[@]}"}); fi
    return "$status"
}

# Run by PS0, in a subshell. Prints the helper's answer; `shown`, `hidden` or `unknown`; and the line.
_ai_cli_begin() {
    local _ai_entry _ai_numbered _ai_seen _ai_kept _ai_view=shown _ai_is_partial='' _ai_may_go_on=''
    # A second time at one prompt, this is the rest of a pasted block that was cancelled.
    _ai_cli_is_private && builtin read -r _ai_seen < "$_ai_cli_helper/asked" &&
        [[ $_ai_seen == "$_ai_cli_prompts" ]] && _ai_cli_cancel
    _ai_cli_newest
    _ai_cli_line=${_ai_cli_rows%$'\n'}
    # The history joins rows in its own way, and of a pasted block it has only the first command so far.
    _ai_cli_squeeze _ai_seen "$_ai_cli_line"
    _ai_cli_squeeze _ai_kept "$_ai_entry"
    if [[ -n $_ai_kept && $_ai_seen == "$_ai_kept" ]]; then
        _ai_view=shown
    elif [[ -n $_ai_kept && $_ai_seen == "$_ai_kept"* && $_ai_cli_line == *$'\n'* ]]; then
        [[ $_ai_cli_line != *$'\n '* && -z ${HISTIGNORE-} ]] || _ai_view=hidden
    elif [[ -n $_ai_cli_rows ]] && ((!_ai_cli_has_more)); then
        _ai_view=hidden
    elif _ai_cli_is_recorded; then # Enter has missed rows, or another key has accepted the line
        _ai_cli_line=$_ai_entry
        ((!_ai_cli_has_more)) || _ai_may_go_on=yes # more commands may have been pasted with its last rows
    else
        _ai_cli_line=${_ai_cli_line:-$_ai_entry} _ai_is_partial=unknown _ai_view=hidden
    fi
    [[ -o history && $_ai_cli_line != ' '* ]] || _ai_view=hidden # bash-preexec overrules ignorespace
    _ai_cli_judged=$_ai_cli_line _ai_cli_shown=''
    [[ $_ai_view == hidden ]] || _ai_cli_shown=$_ai_cli_line
    _ai_cli_ask begin
    builtin printf '%s\n' "${_ai_is_partial:-$_ai_view}" "$_ai_cli_line"
    [[ -z $_ai_cli_is_armed ]] || builtin kill -URG "$$"
}

# Sets variable $1 to text $2 less what may part its rows. A substitution would take seconds for a long paste.
_ai_cli_squeeze() {
    local words=()
    IFS=$' \t\n;\\' builtin read -rd '' -a words <<< "$2"
    builtin printf -v "$1" %s "${words[@]}" ''
}

# Sets the caller's _ai_entry to the history's newest, and _ai_numbered to the same with its number.
_ai_cli_newest() {
    _ai_numbered=$(HISTTIMEFORMAT='' builtin history 1)
    _ai_entry=${_ai_numbered#*[0-9][* ] }
}

# Whether the newest entry is surely the line: one that adds none is a repeat, unless others may be left out.
_ai_cli_is_recorded() {
    [[ -o history && -n $_ai_entry ]] && { ((!_ai_cli_has_more)) || builtin shopt -q cmdhist; } || return 1
    [[ -z ${HISTIGNORE-} && ${HISTCONTROL-} != *ignore[sb]* ]] || ((HISTCMD > _ai_cli_count))
}

# Takes in what PS0 has left, at the first chance.
_ai_cli_take_reply() {
    [[ -n $_ai_cli_reply && -z $_ai_cli_word ]] || return 0
    local rest=${_ai_cli_reply#*$'\n'}
    _ai_cli_note "${_ai_cli_reply%%$'\n'*}"
    _ai_cli_line=${_ai_cli_rows%$'\n'}
    [[ $rest != shown$'\n'* && $rest != hidden$'\n'* ]] || _ai_cli_line=${rest#*$'\n'}
    [[ $rest != shown$'\n'* ]] || _ai_cli_shown=$_ai_cli_line
    _ai_cli_judged=$_ai_cli_line
}

# At each prompt.
_ai_cli_prompt() {
    local _ai_status=$?
    ((_ai_cli_version >= 404)) && builtin shopt -q promptvars || _ai_cli_from_history
    _ai_cli_take_reply
    _ai_cli_reply='' _ai_cli_rows='' _ai_cli_reads='' _ai_cli_has_more=0
    if [[ -n $_ai_cli_word ]]; then
        _ai_cli_end
        _ai_cli_keep "$_ai_status" "${EPOCHREALTIME-}"
    fi
    _ai_cli_word='' _ai_cli_line='' _ai_cli_shown='' _ai_cli_folder=$PWD _ai_cli_count=$HISTCMD
    _ai_cli_prompts=$((_ai_cli_prompts + 1))
    [[ -z $_ai_cli_trap ]] || eval "$_ai_cli_trap"
    _ai_cli_trap=''
    [[ ${PROMPT_COMMAND-}$'\n' != _ai_cli_remember[\;$'\n']* ]] || PROMPT_COMMAND=${PROMPT_COMMAND:17}
    _ai_cli_install
    _ai_cli_listen '\e[973~'
    # Enter erases the prompt's row, so output with no last newline gets one: only then does a full row wrap.
    [[ ${TERM:-dumb} == dumb || ! -t 9 ]] || builtin printf '%*s\r\e[K' "${COLUMNS:-0}" '' >&9
    return "$_ai_status"
}

# Without PS0 a line is known only afterwards.
_ai_cli_from_history() {
    local _ai_entry _ai_numbered
    _ai_cli_newest
    _ai_cli_fault='that needs bash 4.4 or later, with promptvars on'
    [[ $_ai_numbered == "${_ai_cli_numbered-$_ai_numbered}" ]] || _ai_cli_reply=$'skipped \nshown\n'$_ai_entry
    _ai_cli_numbered=("$_ai_numbered")
}

# Done again and again, since a start-up file or a theme may replace PROMPT_COMMAND or PS0.
# bash-preexec takes no command of ours for the user's while standard output is no terminal.
_ai_cli_install() {
    local after='{ _ai_cli_prompt && :; } 9>&2 &> /dev/null'
    local before='${_ai_cli_reply:=${_ai_cli_reads[_ai_cli_has_more]:-$({ _ai_cli_begin && :; } 9>&2 2> /dev/null)}}'
    before='${_ai_cli_cr:+${_ai_cli_cr#${_ai_cli_cr#"'$before'"}}}' # which shows nothing
    local between='${_ai_cli_cr:+${_ai_cli_cr:0:(_ai_cli_has_more = 1) * 0}}'
    if ((_ai_cli_version < 501)); then # only the first command sees the line's status
        [[ ${PROMPT_COMMAND=} == "$after"* ]] ||
            PROMPT_COMMAND=$after${PROMPT_COMMAND:+$'\n'${PROMPT_COMMAND//"$after"/:}}
    elif [[ ${PROMPT_COMMAND[*]-} != *"$after"* ]]; then # each element does, and none disturbs another
        : "${PROMPT_COMMAND:=_ai_cli_remember}"
        PROMPT_COMMAND+=("$after")
    fi
    ((_ai_cli_version >= 404)) || return 0
    if ! builtin shopt -q promptvars; then
        PS0=${PS0:+${PS0//"$before"/}} PS2=${PS2:+${PS2//"$between"/}}
    else
        [[ ${PS0-} == *"$before"* ]] || PS0=$before${PS0-}
        [[ ${PS2-} == *"$between"* ]] || PS2=$between${PS2-}
    fi
    _ai_cli_arm
}

# Stands in an empty PROMPT_COMMAND until the first prompt, so that "; more" can be added to it.
# Older hooks leave this name there too.
_ai_cli_remember() { return "$?"; }

# SIGINT cancels a line, unless the user traps it. Then PS0 sends SIGURG too, whose trap takes itself away.
_ai_cli_cancel() {
    if [[ -n $_ai_cli_is_armed ]]; then
        builtin kill -URG "$$"
    elif [[ -z ${1-} ]]; then # or the shell has had its SIGINT
        builtin kill -INT "$$"
    fi
    builtin exit
}

_ai_cli_arm() {
    if [[ -z $_ai_cli_reads ]] && ! builtin trap -p INT >&-; then # it fails if it has a trap to print
        _ai_cli_is_armed=yes
        builtin trap '{ _ai_cli_signalled "$_"; } &> /dev/null' URG
    elif [[ -n $_ai_cli_is_armed ]]; then
        _ai_cli_is_armed=''
        builtin trap - URG
    fi
}

_ai_cli_signalled() {
    _ai_cli_is_armed=''
    builtin trap - URG
    [[ -z $_ai_cli_reply ]] || return 0
    _ai_cli_trap=$(builtin trap -p INT)
    builtin trap - INT
    builtin kill -INT "$$"
}

# The report on the line, for the helper.
_ai_cli_describe() {
    local _ai_name _ai_view=shown _ai_mentioned="$_ai_cli_judged ${BASH_ALIASES[*]-}"
    builtin printf '%s\n' "$_ai_cli_prompts" >| "$_ai_cli_helper/asked"
    [[ -n $_ai_cli_shown ]] || _ai_view=hidden
    builtin printf '%s\0' line "$_ai_view" "$_ai_cli_judged" cwd '' "$PWD"
    [[ -z ${_ai_is_partial-}${_ai_may_go_on-} && -n $_ai_cli_judged ]] || builtin printf '%s\0' partial '' ''
    _ai_cli_report_state
    local IFS=$'\n'
    builtin set +u
    for _ai_name in $(builtin compgen -e); do
        builtin printf '%s\0' env "$_ai_name" "${!_ai_name-}"
    done
    [[ $_ai_mentioned == *'$'* ]] || return 0
    for _ai_name in $(builtin compgen -v); do
        [[ $_ai_mentioned == *"$_ai_name"* ]] || continue
        case $_ai_name:${!_ai_name@a} in # an array's value can't be told, nor a changing one
            *:*[aA]* | _:* | BASHPID:* | EPOCH* | *RANDOM:* | SECONDS:*) builtin printf '%s\0' array "$_ai_name" '' ;;
            *) builtin printf '%s\0' variable "$_ai_name" "${!_ai_name-}" ;;
        esac
    done
}

_ai_cli_program() { builtin type -P ai-cli; }

# With $!, which is all that is left of a disowned job.
_ai_cli_jobs() { builtin jobs -p && builtin printf '%s\n' "${!:-}"; }

_ai_cli_drop_typed_ahead() { while builtin read -t 0 && builtin read -r -t 1 _; do :; done; }
