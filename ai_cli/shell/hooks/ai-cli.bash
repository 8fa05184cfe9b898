# ai-cli for bash. Save it, and load it from ~/.bashrc:
#   ai-cli init bash > ~/.ai-cli.bash && echo 'source ~/.ai-cli.bash' >> ~/.bashrc
#
#   ai WORDS   proposes, asks and runs, with undo; then keeps its cd and export, and adds it to the history
#   Ctrl-G     turns the English on the line into a command, and an empty line into the last command's fix
#   Alt-G      runs the command on the line through ai-cli. What Enter runs, ai-cli cannot undo.

function ai-cli {
    local _ai_file _ai_status=0 _ai_action _ai_name _ai_value _ai_entry _ai_numbered
    _ai_file=$(command mktemp "${TMPDIR:-/tmp}/ai-cli.XXXXXX") || _ai_file=
    [[ -z $_ai_file ]] || _ai_cli_report >> "$_ai_file"
    AI_CLI_HOOK='@HOOK@' AI_CLI_HOOK_FILE=$_ai_file AI_CLI_HOOK_LINE=${_ai_line-} \
        AI_CLI_HOOK_LAST=${_ai_cli_last-} AI_CLI_HOOK_STATUS=${_ai_cli_status-} command ai-cli "$@" ||
        _ai_status=$?
    [[ -f $_ai_file ]] || return "$_ai_status"
    {
        command rm -f -- "$_ai_file"
        while IFS= read -rd '' _ai_action && IFS= read -rd '' _ai_name && IFS= read -rd '' _ai_value; do
            case $_ai_action in
                cd) builtin cd -- "$_ai_value" ;;
                set) export -- "$_ai_name=$_ai_value" ;;
                unset) unset -v -- "$_ai_name" ;;
                ran) _ai_cli_last=$_ai_value _ai_cli_status=$_ai_name ;;
                noted) _ai_cli_lines=() ;;
                line) READLINE_LINE=$_ai_value READLINE_POINT=${#_ai_value} ;;
                history)
                    # The first `history -s` replaces the line that called us, so that line goes back in.
                    [[ -z ${_ai_entry-} ]] && _ai_cli_newest && builtin history -s -- "$_ai_entry"
                    builtin history -s -- "$_ai_value"
                    ;;
            esac
        done
    } < "$_ai_file"
    return "$_ai_status"
}

function ai { ai-cli "$@"; }

# Sets the caller's _ai_entry, and _ai_numbered to the same with its number.
_ai_cli_newest() {
    local numbered='^ *[0-9]+[* ] (.+)$'
    _ai_numbered=$(HISTTIMEFORMAT='' builtin history 1)
    [[ $_ai_numbered =~ $numbered ]] && _ai_entry=${BASH_REMATCH[1]}
}

# Sets the caller's _ai_entry to the line last entered, or to nothing if the history hides it.
_ai_cli_entered() {
    local _ai_numbered
    _ai_cli_newest || _ai_entry=
    # A line that added no entry is a repeat, unless the history may leave out other lines too.
    if [[ $_ai_numbered == "${_ai_cli_numbered-}" ]]; then
        [[ -o history && -z ${HISTIGNORE-} && ${HISTCONTROL-} != *ignore[sb]* ]] || _ai_entry=
    fi
    _ai_cli_numbered=$_ai_numbered
}

_ai_cli_remember() {
    local status=$? _ai_entry count='\#' ours='(^|[;&|(]) *ai(-cli)?( |$)'
    _ai_cli_entered
    # bash counts the lines that it runs, hidden ones too, and from 4.4 on it can tell.
    if ((BASH_VERSINFO[0] * 100 + BASH_VERSINFO[1] >= 404)); then
        count=${count@P}
    else
        count=$_ai_cli_numbered
    fi
    if [[ ${_ai_cli_count-$count} != "$count" ]]; then
        _ai_entry=${_ai_cli_running-$_ai_entry}
        _ai_cli_lines+=(typed "$status ${EPOCHREALTIME:-0} $_ai_cli_folder" "$_ai_entry")
        ((${#_ai_cli_lines[@]} <= 150)) || _ai_cli_lines=("${_ai_cli_lines[@]:3}")
        if [[ -n $_ai_entry ]] && ! [[ $_ai_entry =~ $ours ]]; then
            _ai_cli_last=$_ai_entry
            ((${#_ai_entry} < 30000)) || _ai_cli_last= # too long for a variable of the environment
        fi
        [[ $_ai_entry =~ $ours ]] || _ai_cli_status=$status
    fi
    _ai_cli_count=$count _ai_cli_folder=$PWD
    unset -v _ai_cli_running
    return "$status"
}

_ai_cli_report() {
    local _ai_entry
    # The line that calls us is read now, since what we add to the history will cover it.
    if [[ -z ${_ai_line-}${_ai_cli_running-} && -n ${_ai_cli_count-} ]]; then
        _ai_cli_entered
        _ai_cli_running=${_ai_entry:-ai}
    fi
    builtin printf '%s\0' ${_ai_cli_lines[@]+"${_ai_cli_lines[@]}"} \
        running "- 0 ${_ai_cli_folder-}" "${_ai_cli_running-}"
    [[ -z ${_ai_line-} ]] || _ai_cli_report_state
}

# What could make a line mean something else here than in a fresh bash.
_ai_cli_report_state() {
    local name usual=$' \t\n' history=${histchars-}
    [[ ${IFS-$usual} == "$usual" ]] || builtin printf '%s\0' option IFS on
    builtin printf 'option\0%s\0%s\0' GLOBIGNORE "${GLOBIGNORE-}" GLOBSORT "${GLOBSORT-}" \
        CDPATH "${CDPATH-}" histchars "${history#'!^#'}"
    local IFS=:
    builtin printf 'option\0%s\0on\0' $SHELLOPTS ${BASHOPTS-}
    for name in "${!BASH_ALIASES[@]}"; do
        builtin printf '%s\0' alias "$name" "${BASH_ALIASES[$name]}"
    done
    builtin printf 'functions\0\0'
    builtin compgen -A function
    builtin printf '\0'
}

_ai_cli_translate() {
    local _ai_line=" $READLINE_LINE"
    [[ -z $READLINE_LINE ]] || printf '# Ctrl-G: %s\n' "$READLINE_LINE" >&2
    ai-cli < /dev/null || :
}

_ai_cli_wrap() {
    local quote="'\\''"
    [[ -z $READLINE_LINE || $READLINE_LINE == 'ai '* ]] ||
        READLINE_LINE="ai --command -- '${READLINE_LINE//\'/"$quote"}'"
}

_ai_cli_complete() {
    local after word wanted=$3
    [[ $2 == -* ]] && wanted=-
    [[ $2 != -* && $COMP_CWORD == 1 ]] && wanted=^
    COMPREPLY=()
    while IFS=' ' read -r after word _; do
        [[ $after == "$wanted" && $word == "$2"* ]] && COMPREPLY+=("$word")
    done <<< '@WORDS@'
    return 0
}

if [[ $- == *i* ]]; then
    complete -o default -F _ai_cli_complete ai ai-cli
    [[ ${PROMPT_COMMAND[*]-} == *_ai_cli_remember* ]] ||
        PROMPT_COMMAND="_ai_cli_remember${PROMPT_COMMAND:+; $PROMPT_COMMAND}"
    # macOS's bash 3 can't change the line from a key.
    if ((BASH_VERSINFO[0] >= 4)) && [[ -o emacs || -o vi ]]; then
        for _ai_keymap in emacs vi-insert; do
            bind -m "$_ai_keymap" -x '"\C-g": _ai_cli_translate'
            # A function can't also accept the line, so Alt-G types two keys that no keyboard has.
            bind -m "$_ai_keymap" -x '"\e[971~": _ai_cli_wrap'
            bind -m "$_ai_keymap" '"\e[972~": accept-line' '"\eg": "\e[971~\e[972~"'
        done
        unset _ai_keymap
    fi
fi
