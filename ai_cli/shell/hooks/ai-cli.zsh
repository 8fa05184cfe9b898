# ai-cli for zsh. Save it, and load it from ~/.zshrc:
#   ai-cli init zsh > ~/.ai-cli.zsh && echo 'source ~/.ai-cli.zsh' >> ~/.zshrc
#
#   ai WORDS   proposes, asks and runs, with undo; then keeps its cd and export, and adds it to the history
#   Ctrl-G     turns the English on the line into a command, and an empty line into the last command's fix
#   Alt-G      runs the command on the line through ai-cli. What Enter runs, ai-cli cannot undo.

function ai-cli {
    setopt local_options no_err_return
    local _ai_file _ai_status _ai_action _ai_name _ai_value
    _ai_file=$(command mktemp "${TMPDIR:-/tmp}/ai-cli.XXXXXX")
    [[ -z $_ai_file ]] || _ai_cli_report >> "$_ai_file"
    AI_CLI_HOOK='@HOOK@' AI_CLI_HOOK_FILE=$_ai_file AI_CLI_HOOK_LINE=${_ai_line-} \
        AI_CLI_HOOK_LAST=${_ai_cli_last-} AI_CLI_HOOK_STATUS=${_ai_cli_status-} command ai-cli "$@"
    _ai_status=$?
    [[ -f $_ai_file ]] || return $_ai_status
    {
        command rm -f -- "$_ai_file"
        while IFS= read -rd '' _ai_action && IFS= read -rd '' _ai_name && IFS= read -rd '' _ai_value; do
            case $_ai_action in
                cd) builtin cd -- "$_ai_value" ;;
                set) typeset -gx -- "$_ai_name=$_ai_value" ;;
                unset) unset -- "$_ai_name" ;;
                ran) typeset -g _ai_cli_last=$_ai_value _ai_cli_status=$_ai_name ;;
                noted) _ai_cli_lines=() ;;
                line) BUFFER=$_ai_value CURSOR=${#_ai_value} ;;
                history) print -rs -- "$_ai_value" ;;
            esac
        done
    } < "$_ai_file"
    return $_ai_status
}

function ai { ai-cli "$@" }

typeset -ga _ai_cli_lines

_ai_cli_begin() {
    typeset -g _ai_cli_typed=${1:-$3} _ai_cli_shown=${1:-$3} _ai_cli_folder=$PWD
    [[ ! -o hist_ignore_space || $1 != ' '* ]] || _ai_cli_shown=
}

_ai_cli_remember() {
    local ended=$?
    emulate -L zsh
    if [[ -n $_ai_cli_typed && ";$_ai_cli_typed " != *[\;\&\|\(](| )ai(|-cli)\ * ]]; then
        typeset -g _ai_cli_last=$_ai_cli_typed _ai_cli_status=$ended
        (($#_ai_cli_last < 30000)) || _ai_cli_last= # too long for a variable of the environment
    fi
    if [[ -n $_ai_cli_typed ]]; then
        local now='%D{%s.%6.}'
        _ai_cli_lines+=(typed "$ended ${(%)now} $_ai_cli_folder" "$_ai_cli_shown")
        (($#_ai_cli_lines <= 150)) || shift 3 _ai_cli_lines
    fi
    typeset -g _ai_cli_typed= _ai_cli_shown=
}

_ai_cli_report() {
    # On Ctrl-G, what could make a line mean something else here than in a fresh zsh.
    [[ -z ${_ai_line-} ]] || builtin printf 'option\0%s\0%s\0' "${(@kv)options[@]}"
    emulate -L zsh
    if [[ -n $_ai_line ]]; then
        builtin printf 'option\0%s\0%s\0' CDPATH "$CDPATH" histchars "${histchars#'!^#'}" \
            IFS "${${IFS#$' \t\n\0'}:+on}"
        builtin printf 'alias\0%s\0%s\0' "${(@kv)aliases}"
        builtin printf 'alias\0*.%s\0%s\0' "${(@kv)saliases}"
        builtin printf 'global\0%s\0\0' "${(@k)galiases}"
        builtin printf '%s\0' functions '' "${(kF)functions}"
    fi
    builtin printf '%s\0' "${_ai_cli_lines[@]}" running "- 0 $_ai_cli_folder" "$_ai_cli_shown"
    # A hidden line that calls us is no command of unknown effect.
    [[ -z $_ai_cli_typed ]] || typeset -g _ai_cli_shown=${_ai_cli_shown:-ai}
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

# At the first prompt, since compinit may come later in ~/.zshrc.
_ai_cli_register() {
    add-zsh-hook -d precmd _ai_cli_register
    if ((${+functions[compdef]})); then
        compdef _ai_cli_complete ai ai-cli
    else
        compctl -K _ai_cli_complete_without_compinit + -f ai 'ai?cli' # compctl finds no name with a dash
    fi
}

if [[ -o interactive ]]; then
    autoload -Uz add-zsh-hook
    add-zsh-hook preexec _ai_cli_begin
    add-zsh-hook precmd _ai_cli_remember
    add-zsh-hook precmd _ai_cli_register
    zle -N _ai_cli_translate
    zle -N _ai_cli_send
    bindkey -M emacs '^G' _ai_cli_translate '^[g' _ai_cli_send
    bindkey -M viins '^G' _ai_cli_translate '^[g' _ai_cli_send
fi
