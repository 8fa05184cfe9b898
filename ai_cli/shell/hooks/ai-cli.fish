# ai-cli for fish, whose commands it has bash run. Save it where fish loads it:
#   ai-cli init fish > ~/.config/fish/conf.d/ai-cli.fish
#
#   Enter      runs the line in your own shell, as ever. ai-cli saves around it, so that `ai undo` can take it
#              back, and holds a critical line until you confirm it. `set AI_CLI_PROTECT off` ends that
#   ai WORDS   proposes, asks and runs, with undo; then keeps its cd and export, and adds it to the history
#   Ctrl-G     turns the English on the line into a command, and an empty line into the last command's fix
#   Alt-G      runs the command on the line through ai-cli

function ai-cli --description 'Plain English to a shell command, with undo'
    # The commands on each side of this call get an undo entry of their own.
    set -l _ai_resumes
    if not set -q _ai_cli_editing; and contains -- "$_ai_cli_answer" done idle; and test "$argv[1]" != query
        set _ai_resumes yes
        _ai_cli_end
    end
    set -l _ai_file (command mktemp)
    and _ai_cli_report >>$_ai_file
    AI_CLI_HOOK='@HOOK@' AI_CLI_HOOK_FILE="$_ai_file" AI_CLI_HOOK_LAST="$_ai_cli_last" \
        AI_CLI_HOOK_STATUS="$_ai_cli_status" command ai-cli $argv
    set -l _ai_status $status
    set -l _ai_fields
    set -l _ai_run
    test -f "$_ai_file"; and set _ai_fields (string split0 <$_ai_file)
    command rm -f -- $_ai_file
    while set -q _ai_fields[3]
        switch $_ai_fields[1]
            case cd
                cd $_ai_fields[3]
            case set
                set -gx -- $_ai_fields[2] $_ai_fields[3]
            case unset
                set -eg -- $_ai_fields[2]
            case ran
                set -g _ai_cli_status $_ai_fields[2]
                set -g -- _ai_cli_last $_ai_fields[3]
            case noted
                set -g _ai_cli_lines
                set -g _ai_cli_pause 0
            case line
                commandline --replace -- $_ai_fields[3]
            case run
                set _ai_run $_ai_fields[3]
            case history
                _ai_cli_add_to_history $_ai_fields[3]
        end
        set -e _ai_fields[1..3]
    end
    if set -q _ai_run[1]
        eval $_ai_run
        set _ai_status $status
        set -g _ai_cli_status $_ai_status
    end
    set -q _ai_resumes[1]; and _ai_cli_begin resume $_ai_cli_line
    return $_ai_status
end

function ai --description 'Plain English to a shell command, with undo'
    ai-cli $argv
end

function _ai_cli_add_to_history
    set -l name fish
    set -q fish_history; and set name $fish_history
    if test -n "$fish_private_mode" -o -z "$name"
        return
    else if not string match -q '3.*' $version
        builtin history append -- $argv[1]
        return
    end
    # fish 3 takes in only what another session has written to its file.
    set -l escaped (string replace -a -- \\ \\\\ $argv[1] | string join '\n')
    builtin history save
    printf '- cmd: %s\n  when: %s\n' $escaped (command date +%s) >>$__fish_user_data_dir/"$name"_history
    builtin history merge
end

function _ai_cli_report
    printf '%s\0' shell fish $_ai_cli_id runs '' '' $_ai_cli_lines
    printf '%s\0' fault '' "$(_ai_cli_is_off; and echo off; or echo $_ai_cli_fault)"
    contains -- "$_ai_cli_answer" done idle; or printf '%s\0' running "- 0 $_ai_cli_folder" "$_ai_cli_shown"
    string match -q -- ' *' "$(status current-commandline 2>/dev/null)"; and printf '%s\0' hidden '' ''
    # A hidden line that calls us is no command of unknown effect.
    test -n "$_ai_cli_shown"; or set -g _ai_cli_shown ai
    set -q AI_CLI_HOOK_LINE; or return 0
    # On Ctrl-G, what could make a line mean something else here than in bash.
    set -l names (functions --all --names)
    for name in cd diff grep ls
        _ai_cli_is_users $name; or set names (string match -v -- $name $names)
    end
    printf '%s\0' option CDPATH "$CDPATH" functions '' "$(string join \n -- $names)"
    printf 'global\0%s\0\0' (abbr --list)
end

function _ai_cli_is_users -a name
    functions -q -- $name; and not contains -- $name ai ai-cli
    and not contains -- (functions --details -- $name) {$__fish_data_dir/,embedded:}functions/$name.fish
end

# Escapes the wildcards among the words of a request, on the command line, and prints the new line.
function _ai_cli_keep_words -a line
    set -l quoted '\\\\.|\'(?:[^\'\\\\]|\\\\.)*\'|"(?:[^"\\\\]|\\\\.)*"'
    set -l call "^(?:(?:$quoted|[^'\"\\\\])*?[;&|\n])??\s*ai(?:-cli)? "
    set -l wild '*?'
    string match -rq -- $call' *((-\S+ +)*(query|undo|redo|explain|fix)\b|.*--command)' $line; and set wild '?'
    set -l kept "$(string replace -ra -- "(?:$call|\G(?!^))(?:$quoted|[^$wild'\"\\\\;&|<>(\n])*+\K[$wild]" '\\\\$0' $line)"
    test "$kept" = $line; or commandline --replace -- $kept
    printf %s $kept
end

# include enter.fish

function _ai_cli_remember --on-event fish_postexec
    set -l ended $status
    _ai_cli_end
    # fish has no clock but `date`, which is a process.
    contains -- "$_ai_cli_answer" done idle reads; or set -ga _ai_cli_lines typed "$ended 0 $_ai_cli_folder" "$_ai_cli_shown"
    set -q _ai_cli_lines[151]; and set -e _ai_cli_lines[1..3]
    set -g _ai_cli_shown
    set -g _ai_cli_answer
    string match -qr -- '(^|[;&|(]) *ai(-cli)?( |$)' $argv[1]; and return
    set -g _ai_cli_status $ended
    set -g -- _ai_cli_last $argv[1]
    # Too long for a variable of the environment.
    test (string length -- "$argv[1]") -lt 30000; or set -g _ai_cli_last
end

function _ai_cli_translate
    set -lx AI_CLI_HOOK_LINE " "(commandline | string collect --allow-empty)
    echo >&2
    ai-cli </dev/null
    _ai_cli_repaint
end

function _ai_cli_repaint
    # A repaint starts as many rows up as the prompt and the line have above the cursor.
    string repeat -N -n (math (count (fish_prompt)[2..]) + (commandline --line) - 1) \n >&2
    commandline --function repaint
end

function _ai_cli_send
    set -l line (commandline | string collect)
    if test -n "$line"; and not string match -q -- 'ai *' $line
        # What Ctrl-G has wrapped for bash is quoted already, and is bash's text within the quotes.
        set -l quoted (string match -r --groups-only -- "^(?:command )?bash -p?c ('(?:[^'\\\\]|\\\\.)*')\$" $line |
            string collect)
        or set quoted "'"(string replace --all --regex -- "['\\\\]" '\\\\$0' $line | string collect)"'"
        commandline --replace -- "ai --command -- $quoted"
    end
    _ai_cli_enter; and commandline --function execute
end

function _ai_cli_words
    set -l before (commandline --current-process --tokenize --cut-at-cursor)
    set -l wanted $before[-1]
    set -q before[2]; or set wanted '^'
    string match -q -- '-*' (commandline --current-token); and set wanted -
    string replace --filter --regex -- '^'(string escape --style=regex -- $wanted)' (\S+) ?' '$1\t' (
        string split -- \n '@WORDS@')
end

set -q _ai_cli_id; or set -g _ai_cli_id $fish_pid-(random)

if status is-interactive
    for _ai_name in ai ai-cli
        complete --command $_ai_name --arguments '(_ai_cli_words)'
    end
    for _ai_name in default insert
        bind --mode $_ai_name \cg _ai_cli_translate
        bind --mode $_ai_name \eg _ai_cli_send
    end
    set -e _ai_name
end
