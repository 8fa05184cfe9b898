# ai-cli for bash. Save it, and load it from ~/.bashrc:
#   ai-cli init bash > ~/.ai-cli.bash && echo 'source ~/.ai-cli.bash' >> ~/.bashrc
#
#   Enter      bash runs the line as ever, and `ai undo` takes it back; a critical line is held for a yes.
#              AI_CLI_PROTECT=off turns that off. It needs bash 4.4, and the keys below need bash 4
#   ai WORDS   proposes, asks and runs, with undo; then keeps its cd and export, and adds it to the history
#   Ctrl-G     turns the English on the line into a command, and an empty line into the last command's fix
#   Alt-G      runs the command on the line through ai-cli, with its risk and files shown first

function ai-cli {
    local _ai_file _ai_status=0 _ai_run='' _ai_saves='' _ai_words=("$@")
    { _ai_cli_before_call "$@" && :; } 9>&2 &> /dev/null
    AI_CLI_HOOK='@HOOK@' AI_CLI_HOOK_FILE=$_ai_file AI_CLI_HOOK_LINE=${_ai_line-} \
        AI_CLI_HOOK_LAST=$_ai_cli_last AI_CLI_HOOK_STATUS=$_ai_cli_status \
        command ai-cli ${_ai_words[@]+"${_ai_words[@]}"} || _ai_status=$?
    [[ ! -f $_ai_file ]] || _ai_cli_take_answer < "$_ai_file" || :
    { _ai_cli_after_call "$@" && :; } 9>&2 &> /dev/null
    [[ -n $_ai_run ]] || return "$_ai_status"
    builtin set --
    builtin eval -- "$_ai_run"
}

function ai { ai-cli "$@"; }

_ai_cli_before_call() {
    _ai_cli_take_reply
    [[ ${1-} == query ]] || _ai_cli_end
    _ai_cli_as_typed "$@"
    _ai_file=$(command mktemp "${TMPDIR:-/tmp}/ai-cli.XXXXXX") &&
        { _ai_cli_report_lines; _ai_cli_report_state; } >> "$_ai_file"
}

# Puts patterns such as *.log back in the caller's _ai_words, if the line has a call that expands to these words.
_ai_cli_as_typed() {
    local _ai_rest=";$_ai_cli_line" _ai_given _ai_found _ai_part
    local _ai_call=$'[;&|(\n] *ai(-cli)? +(("[^"`(]*"|\'[^\']*\'|\\\\.|[^;&|<>()`\'"\\\\\n])*)'
    [[ $_ai_rest == *[*?[]* && $_ai_rest != *'$['* && $- != *f* ]] || return 0
    builtin printf -v _ai_given '%q ' "$@"
    while _ai_cli_matches "$_ai_rest" "$_ai_call"; do
        _ai_rest=${_ai_rest#*"${_ai_part[0]}"}
        _ai_found=$(builtin eval "builtin printf '%q ' ${_ai_part[2]}")
        [[ $_ai_found == "$_ai_given" ]] && _ai_cli_is_request "${_ai_part[2]}" || continue
        builtin set -f
        builtin eval "_ai_words=(${_ai_part[2]}"$'\n)'
        builtin set +f
        return 0
    done
}

_ai_cli_take_answer() {
    local _ai_action _ai_name _ai_value _ai_entry='' _ai_numbered
    command rm -f -- "$_ai_file"
    while IFS= read -rd '' _ai_action && IFS= read -rd '' _ai_name && IFS= read -rd '' _ai_value; do
        case $_ai_action in
            cd) builtin cd -- "$_ai_value" ;;
            set) export -- "$_ai_name=$_ai_value" ;;
            unset) unset -v -- "$_ai_name" ;;
            ran) _ai_cli_last=$_ai_value _ai_cli_status=$_ai_name ;;
            run) _ai_run=$_ai_value _ai_saves=$_ai_name ;;
            noted) _ai_cli_lines=() _ai_cli_retry=$((_ai_cli_retry < 0 ? -1 : 0)) ;;
            line) READLINE_LINE=$_ai_value READLINE_POINT=${#_ai_value} ;;
            history)
                # The first `history -s` replaces the line that called us, so that line goes back in.
                [[ -z $_ai_entry ]] && _ai_cli_newest && [[ -n $_ai_entry ]] && builtin history -s -- "$_ai_entry"
                builtin history -s -- "$_ai_value"
                ;;
        esac
    done
}

# What could make a line mean something else here than in a fresh bash.
_ai_cli_report_state() {
    local _ai_name usual=$' \t\n' history=${histchars-}
    builtin printf '%s\0' shell bash "$_ai_cli_id"
    [[ ${IFS-$usual} == "$usual" ]] || builtin printf '%s\0' option IFS on
    builtin printf 'option\0%s\0%s\0' GLOBIGNORE "${GLOBIGNORE-}" GLOBSORT "${GLOBSORT-}" \
        CDPATH "${CDPATH-}" histchars "${history#'!^#'}"
    local IFS=:
    builtin printf 'option\0%s\0on\0' $SHELLOPTS ${BASHOPTS-}
    for _ai_name in "${!BASH_ALIASES[@]}"; do
        builtin printf '%s\0' alias "$_ai_name" "${BASH_ALIASES[$_ai_name]}"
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

# include enter.bash

# include client.sh

if [[ -z ${_ai_cli_version-} ]]; then
    _ai_cli_version=($((BASH_VERSINFO[0] * 100 + BASH_VERSINFO[1])))
    _ai_cli_rows=('') _ai_cli_reads=('') _ai_cli_reply=('') _ai_cli_has_more=(0) _ai_cli_count=(0) _ai_cli_prompts=(0)
    _ai_cli_cr=($'\r') _ai_cli_is_armed=('') _ai_cli_trap=('')
fi

if [[ $- == *i* ]]; then
    complete -o default -F _ai_cli_complete ai ai-cli
    _ai_cli_install 2> /dev/null
    _ai_cli_listen '\e[973~'
    # macOS's bash 3 can't change the line from a key.
    if ((_ai_cli_version >= 400)) && [[ -o emacs || -o vi ]]; then
        # A function can't also accept the line, so Enter and Alt-G type keys that no keyboard has.
        # Enter's command begins with a definition, since bash may be in the middle of parsing a line, where it
        # knows no keyword, and since a simple command would set off the user's DEBUG trap.
        for _ai_keymap in emacs vi-insert vi-command; do
            bind -m "$_ai_keymap" -x '"\e[971~": _ai_cli_wrap'
            bind -m "$_ai_keymap" -x '"\e[973~": _ai_cli_() { :; }; ! { _ai_cli_enter "$_"; } 9>&2 &> /dev/null'
            bind -m "$_ai_keymap" '"\e[972~": accept-line'
            # Where the terminal can't erase a row, each line would be shown twice.
            ((_ai_cli_version < 404)) || [[ ${TERM:-dumb} == dumb ]] ||
                bind -m "$_ai_keymap" '"\C-m": "\e[974~\e[972~"' '"\C-j": "\e[974~\e[972~"'
            [[ $_ai_keymap != vi-command ]] || continue
            bind -m "$_ai_keymap" -x '"\C-g": _ai_cli_translate'
            bind -m "$_ai_keymap" '"\eg": "\e[971~\C-m"'
        done
        unset _ai_keymap
    fi
fi
