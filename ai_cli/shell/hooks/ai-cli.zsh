# ai-cli for zsh. Save it, and load it from ~/.zshrc:
#   ai-cli init zsh > ~/.ai-cli.zsh && echo 'source ~/.ai-cli.zsh' >> ~/.zshrc
#
#   Enter      zsh runs the line as ever, and `ai undo` takes it back; a critical line is held for a yes.
#              AI_CLI_PROTECT=off turns that off
#   ai WORDS   proposes, asks and runs, with undo; then keeps its cd and export, and adds it to the history
#   Ctrl-G     turns the English on the line into a command, and an empty line into the last command's fix
#   Alt-G      runs the command on the line through ai-cli, with its risk and files shown first

function ai-cli {
    local _ai_file _ai_status=0 _ai_run='' _ai_saves=''
    _ai_cli_plainly _ai_cli_before_call "$@" 9>&2 2> /dev/null
    AI_CLI_HOOK='@HOOK@' AI_CLI_HOOK_FILE=$_ai_file AI_CLI_HOOK_LINE=${_ai_line-} \
        AI_CLI_HOOK_LAST=$_ai_cli_last AI_CLI_HOOK_STATUS=$_ai_cli_status command ai-cli "$@" || _ai_status=$?
    [[ ! -f $_ai_file ]] || _ai_cli_take_answer < "$_ai_file" || :
    _ai_cli_plainly _ai_cli_after_call "$@" 9>&2 2> /dev/null
    [[ -n $_ai_run ]] || return $_ai_status
    builtin set --
    builtin eval -- "$_ai_run"
}

function ai { ai-cli "$@"; }

# Runs one of our functions whatever the user's options are, and with traps of its own.
_ai_cli_plainly() {
    local -a _ai_options _ai_jobs
    _ai_options=("${(@kv)options[@]}") _ai_jobs=("${jobstates[@]}")
    emulate -L zsh -o no_xtrace -o no_bg_nice -o no_bash_rematch -o no_multios
    local _ai_now='%D{%s.%6.}'
    _ai_now=${(%)_ai_now}
    "$@" || :
}

_ai_cli_before_call() {
    [[ $1 == query ]] || _ai_cli_end
    _ai_file=$(command mktemp "${TMPDIR:-/tmp}/ai-cli.XXXXXX") || return
    {
        _ai_cli_report_lines
        _ai_cli_report_state
        builtin printf 'alias\0%s\0%s\0' "${(@kv)aliases}"
        builtin printf 'alias\0*.%s\0%s\0' "${(@kv)saliases}"
        builtin printf 'global\0%s\0\0' "${(@k)galiases}"
    } >> "$_ai_file"
}

_ai_cli_take_answer() {
    setopt local_options no_warn_nested_var
    local _ai_action _ai_name _ai_value
    command rm -f -- "$_ai_file"
    while IFS= read -rd '' _ai_action && IFS= read -rd '' _ai_name && IFS= read -rd '' _ai_value; do
        case $_ai_action in
            cd) builtin cd -- "$_ai_value" ;;
            set) typeset -gx -- "$_ai_name=$_ai_value" ;;
            unset) unset -- "$_ai_name" ;;
            ran) _ai_cli_last=$_ai_value _ai_cli_status=$_ai_name ;;
            run) _ai_run=$_ai_value _ai_saves=$_ai_name ;;
            noted) _ai_cli_lines=() _ai_cli_retry=$((_ai_cli_retry < 0 ? -1 : 0)) ;;
            line) BUFFER=$_ai_value CURSOR=${#_ai_value} ;;
            history) print -rs -- "$_ai_value" ;;
        esac
    done
}

# What could make a line mean something else here than in a fresh zsh, but for aliases.
_ai_cli_report_state() {
    builtin printf 'option\0%s\0%s\0' "${_ai_options[@]}" CDPATH "$CDPATH" histchars "${histchars#'!^#'}" \
        IFS "${${IFS#$' \t\n\0'}:+on}"
    builtin printf '%s\0' shell zsh "$_ai_cli_id" functions '' "${(kF)functions}"
}

_ai_cli_translate() {
    local _ai_line=" $BUFFER"
    zle -I
    ai-cli < /dev/null
    return 0
}

_ai_cli_send() {
    [[ -z $BUFFER || $BUFFER == 'ai '* ]] || BUFFER="ai --command -- ${(qq)BUFFER}"
    zle accept-line
}

# Sets reply to the "word:meaning" pairs for word $1, which begins with $2 and follows $3.
_ai_cli_words() {
    emulate -L zsh
    local after word meaning wanted=$3
    [[ $2 == -* ]] && wanted=-
    [[ $2 != -* && $1 == 2 ]] && wanted=^
    reply=()
    while IFS=' ' read -r after word meaning; do
        [[ $after == "$wanted" && $word == "$2"* ]] && reply+=("$word${meaning:+:$meaning}")
    done <<< '@WORDS@'
}

_ai_cli_complete() {
    local -a reply
    _ai_cli_words $CURRENT "$PREFIX" "${words[CURRENT - 1]}"
    _describe ai-cli reply || _files
}

_ai_cli_complete_without_compinit() {
    emulate -L zsh
    local at typed
    read -cA typed
    read -cn at
    _ai_cli_words $at "$1" "${typed[at - 1]}"
    reply=(${reply%%:*})
}

# include enter.zsh

# include client.sh

# At the first prompt, since compinit, or a theme with a zle-line-finish of its own, may come later in ~/.zshrc.
_ai_cli_register() {
    [[ -o sh_glob ]] || add-zle-hook-widget line-finish _ai_cli_enter || : # which fails with that option
    emulate -L zsh
    add-zsh-hook -d precmd _ai_cli_register
    if ((${+functions[compdef]})); then
        compdef _ai_cli_complete ai ai-cli
    else
        compctl -K _ai_cli_complete_without_compinit + -f ai 'ai?cli' # compctl finds no name with a dash
    fi
}

if [[ -o interactive ]]; then
    autoload -Uz add-zsh-hook add-zle-hook-widget
    add-zsh-hook preexec _ai_cli_begin
    add-zsh-hook precmd _ai_cli_remember
    add-zsh-hook precmd _ai_cli_register
    zle -N _ai_cli_translate
    zle -N _ai_cli_send
    bindkey -M emacs '^G' _ai_cli_translate '^[g' _ai_cli_send
    bindkey -M viins '^G' _ai_cli_translate '^[g' _ai_cli_send
fi
