# ai-cli for bash. Save it, and load it from ~/.bashrc:
#   ai-cli init bash > ~/.ai-cli.bash && echo 'source ~/.ai-cli.bash' >> ~/.bashrc
#
#   ai WORDS   proposes, asks and runs, with undo; then keeps its cd and export, and adds it to the history
#   Ctrl-G     turns the English on the line into a command, and an empty line into the last command's fix
#   Alt-G      runs the command on the line through ai-cli. What Enter runs, ai-cli cannot undo.

function ai-cli {
    local _ai_file _ai_status=0 _ai_action _ai_name _ai_value _ai_entry
    _ai_file=$(command mktemp "${TMPDIR:-/tmp}/ai-cli.XXXXXX") || _ai_file=
    AI_CLI_HOOK='1 bash 00000000' AI_CLI_HOOK_FILE=$_ai_file AI_CLI_HOOK_LINE=${_ai_line-} \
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

# Sets the caller's _ai_entry.
_ai_cli_newest() {
    local numbered='^ *[0-9]+[* ] (.+)$'
    [[ $(HISTTIMEFORMAT='' builtin history 1) =~ $numbered ]] && _ai_entry=${BASH_REMATCH[1]}
}

_ai_cli_remember() {
    local status=$? _ai_entry ours='(^|[;&|(]) *ai(-cli)?( |$)'
    if _ai_cli_newest && ! [[ $_ai_entry =~ $ours ]]; then
        _ai_cli_last=$_ai_entry _ai_cli_status=$status
        ((${#_ai_entry} < 30000)) || _ai_cli_last= # too long for a variable of the environment
    fi
    return "$status"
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
    done <<< '- --yes'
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
