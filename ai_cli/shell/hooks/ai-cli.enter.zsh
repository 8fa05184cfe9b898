# Finding the line that zsh is about to run. preexec has it, with its aliases expanded.

_ai_cli_begin() { { _ai_cli_plainly _ai_cli_before_line "$@" } 9>&2 2> /dev/null }
_ai_cli_remember() { { _ai_cli_plainly _ai_cli_after_line "$?" } 9>&2 2> /dev/null }

_ai_cli_before_line() {
    _ai_cli_drop_aliases
    _ai_cli_judged=${3//noglob ai/ai} _ai_cli_line=${1:-$3} _ai_cli_shown=$1 _ai_cli_folder=$PWD _ai_cli_word=''
    if [[ -o hist_ignore_space && ($1 == ' '* || $aliases[${1%% *}] == ' '*) || $1 == $~HISTORY_IGNORE ]]; then
        _ai_cli_shown=''
    fi
    # What a filter of the history has answered can't be told, and asking it again may write the line twice.
    ((!$+functions[zshaddhistory])) && [[ -z ${zshaddhistory_functions:#_atuin*} ]] || _ai_cli_shown=''
    if _ai_cli_only_reads "$_ai_cli_judged"; then
        _ai_cli_word=reader
        return
    fi
    # An interrupt here cancels the line. A trap of the user's would swallow it, and is back when we return.
    builtin trap - INT
    _ai_cli_note "$(_ai_cli_ask begin)"
    [[ -n $_ai_cli_word ]] || builtin kill -INT $$
}

_ai_cli_only_reads() {
    local piece name pieces reader='@READER@' MATCH MBEGIN MEND match mbegin mend LC_ALL=C
    for piece in "${(@s:;:)${${1//2>&1/}//[|&$'\n']/;}}"; do
        name=${${piece#${piece%%[^[:space:]]*}}%% *}
        [[ -n $name ]] || continue
        [[ ' ai ai-cli cd pushd popd ' == *" $name "* ]] || ((!$+functions[$name])) || return 1
        pieces+="$piece;"
    done
    # Compiling the expression is most of the cost, so all pieces are matched at once.
    [[ $pieces =~ "^(${reader[2,-2]};)*\$" ]]
}

_ai_cli_after_line() {
    _ai_cli_drop_aliases
    if [[ -n $_ai_cli_word ]]; then
        { _ai_cli_end } always {
            _ai_cli_keep "$1" "$_ai_now"
            _ai_cli_word=''
        }
    fi
    _ai_cli_word='' _ai_cli_line='' _ai_cli_shown=''
}

# zsh aborts a line whose pattern matches nothing, so while a request is parsed `ai` stands for `noglob ai`.
_ai_cli_enter() {
    emulate -L zsh -o no_xtrace
    local _ai_typed name
    [[ $CONTEXT == start && $BUFFER == *ai* ]] || return 0
    _ai_cli_escape_request "$BUFFER"
    [[ $BUFFER == "$_ai_typed" ]] || BUFFER=$_ai_typed
    for name in ai ai-cli; do
        [[ $BUFFER == *"$name "* && $BUFFER != *'()'* && -z $aliases[$name] ]] || continue
        ! _ai_cli_is_request "${BUFFER#*$name }" || aliases[$name]="noglob $name"
    done
}

_ai_cli_drop_aliases() {
    local name
    for name in ai ai-cli; do
        [[ $aliases[$name] != "noglob $name" ]] || builtin unalias $name
    done
}

_ai_cli_describe() {
    local _ai_name _ai_view=${${_ai_cli_shown:+shown}:-hidden}
    builtin printf '%s\0' line $_ai_view "$_ai_cli_judged" typed '' "$_ai_cli_shown" cwd '' "$PWD"
    _ai_cli_report_state
    for _ai_name in ${(k)parameters[(R)*-export*]}; do
        builtin printf '%s\0' env $_ai_name "${(P)_ai_name}"
    done
    [[ $_ai_cli_judged == *'$'* ]] || return 0
    for _ai_name in ${(u)=_ai_cli_judged//[^[:IDENT:]]/ }; do
        case $_ai_name:${parameters[$_ai_name]} in
            *:) ;;
            *:array* | *:association* | _:* | EPOCH* | RANDOM:* | SECONDS:*) builtin printf '%s\0' array $_ai_name '' ;;
            *) builtin printf '%s\0' variable $_ai_name "${(P)_ai_name}" ;;
        esac
    done
}

_ai_cli_program() { builtin whence -p ai-cli; }

# With $!, which is all that is left of a disowned job.
_ai_cli_jobs() { builtin print -l ${${(M)${(s.:.)_ai_jobs}:#<->=*}%=*} ${!:#0}; }

_ai_cli_drop_typed_ahead() { while builtin read -r -t 0 _ai_reply; do :; done; }

_ai_cli_cancel() { builtin print >&9 && builtin exit; } # _ai_cli_before_line does the rest
