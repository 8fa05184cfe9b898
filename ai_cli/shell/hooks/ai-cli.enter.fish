# Enter. A helper, started at the first line that may change a file, judges the line and saves around it.
# _ai_cli_answer is its last word on the current line, and _ai_cli_editing is set while a command is typed.

# Prints what a function that `alias` made stands for.
function _ai_cli_alias -a name
    if _ai_cli_is_users $name
        string match -rg -- '(?s)\nfunction [^\n]* --description \'alias [^\n]*\n\s*(.*) \$argv\s*end$' \n"$(functions -- $name)"
    else
        contains -- $name ll la; and echo ls -l
    end
end

function _ai_cli_is_off
    set -q _ai_cli_off; or string match -rqi -- '^(off|false|no|0)$' "$AI_CLI_PROTECT"
end

function _ai_cli_is_hidden -a line
    string match -q -- ' *' $line; or test -n "$fish_private_mode"; and return
    set -q fish_history; and test -z "$fish_history"; and return
    functions -q fish_should_add_to_history; and not fish_should_add_to_history $line
end

# Whether the text has only known readers. Further arguments are the aliases that have led to it.
function _ai_cli_only_reads -a text
    for piece in (string replace -a '2>&1' '' -- $text | string match -ra '[^|;&\s][^|;&]*')
        set -l parts (string match -r -- '^(?:(?:and|or|not) +)*((?:command +|builtin +)?)(\S+)(.*)' $piece)
        set -l name $parts[3]
        if test -z "$parts[2]"; and functions -q -- $name
            if set -l meaning "$(_ai_cli_alias $name)"
                not contains -- $name $argv[2..]; and _ai_cli_only_reads $meaning$parts[4] $name $argv[2..]; or return
                continue
            end
            # These only move about.
            contains -- $name cd pushd popd z zi j __zoxide_z __zoxide_zi; and set name cd
            or not _ai_cli_is_users $name
            or return
        end
        string match -rq -- '@READER@' $name$parts[4]; or return
    end
    return 0
end

# The report of a line. It sees the variables of the prompt's own scope, so its own have our prefix.
function _ai_cli_describe --no-scope-shadowing
    set -l _ai_texts $argv[1]
    set -l _ai_seen
    set -l _ai_name
    printf '%s\0' shell fish $_ai_cli_id cwd '' $PWD option CDPATH "$CDPATH" \
        line (_ai_cli_is_hidden $argv[1]; and echo hidden; or echo shown) $argv[1]
    for _ai_name in (set --export --names)
        printf '%s\0' env $_ai_name "$$_ai_name"
    end
    set -l _ai_functions
    while set -q _ai_texts[1]
        # The words that may name a command. Asking about any other would load its function.
        for _ai_name in (string match -rag -- '(?:^|[|;&(\n])\s*(?:(?:and|or|not|!|if|else|while|begin|time|\w+=\S*)\s+)*([^\s|;&()<>]+)' $_ai_texts[1] | string unescape)
            contains -- $_ai_name $_ai_seen; and continue
            set -a _ai_seen $_ai_name
            if set -a _ai_texts "$(_ai_cli_alias $_ai_name)"
                printf '%s\0' alias $_ai_name $_ai_texts[-1]
            else if _ai_cli_is_users $_ai_name
                set -a _ai_functions $_ai_name
            end
        end
        for _ai_name in (string match -rag -- '\$(\w+)' $_ai_texts[1])
            if test (count $$_ai_name) = 1
                printf '%s\0' variable $_ai_name $$_ai_name
            else
                printf '%s\0' array $_ai_name ''
            end
        end
        # bash's ** follows no links, and its ? is always a wildcard.
        string match -q -- '*\*\**' $_ai_texts[1]
        or begin
            status test-feature qmark-noglob; and string match -rq -- '\?' $_ai_texts[1]
        end
        and printf '%s\0' partial '' ''
        set -e _ai_texts[1]
    end
    printf '%s\0' functions '' "$(string join \n -- $_ai_functions)"
end

# Prints the helper's folder. It is bash's child, so that it is no job of this shell.
function _ai_cli_start
    command bash -pc '
        folder=$(mktemp -d "${XDG_RUNTIME_DIR:-${TMPDIR:-/tmp}}/ai-cli.XXXXXX" || mktemp -d) &&
            mkfifo "$folder/in" "$folder/out" && exec 3<> "$folder/in" 4<> "$folder/out" || exit
        ai-cli --serve-hook "$folder" "$0" <&3 >&4 3>&- 4>&- &
        echo "$folder"' $fish_pid </dev/null 2>/dev/null
end

# Sends a request, through bash since fish's `read` has no time limit. The answer is `gone` if the helper is.
function _ai_cli_ask -a verb seconds
    set -g _ai_cli_count (math "0$_ai_cli_count" + 1)
    set -l answers (command bash -pc '
        [[ -p $0/out ]] && exec 3<> "$0/in" 5<> "$0/out" 4< "$0/out" 5>&- || exit
        # On the row below, since the cursor may still be within the line.
        show() { [[ $1$shown ]] && printf "\eD\e7\r\e[?7l%s\e[K\e[?7h\e8\eM" "$1" >&2; shown=$1; }
        shown=; trap "echo $1 drop >&3; show; echo cancelled; trap - INT; kill -INT $$" INT
        echo "$1 $2" >&3
        while read -rt "$3" number word text <&4 || { (($? > 128)) && word=late; false; }; do
            [[ $number == "$1" ]] || continue
            [[ $word == wait ]] && { show "$text"; continue; }
            echo "$word $text"
            [[ $word == say ]] || break
        done
        show
        [[ $word != late ]] || { echo "$1 drop" >&3; echo "late ai-cli gave no answer in $3 s"; }
        ' "$_ai_cli_helper" $_ai_cli_count $verb $seconds </dev/null)
    set -ga _ai_cli_said (string replace -rf '^say ' '' -- $answers)
    set -l last (string match -v 'say *' -- $answers) 'gone ai-cli has stopped'
    echo $last[1] | read -g _ai_cli_answer _ai_cli_text
end

function _ai_cli_say
    set -q _ai_cli_said[1]; and printf '%s\n' $_ai_cli_said >&2
    set -g _ai_cli_said
end

function _ai_cli_note_fault
    contains -- $_ai_cli_answer failed late gone; or return 0
    test -n "$_ai_cli_fault"; or set -ga _ai_cli_said "ai-cli: Enter is unprotected: $_ai_cli_text"
    set -g _ai_cli_fault $_ai_cli_text
    # The next lines don't wait for it again.
    test $_ai_cli_answer = late; and set -g _ai_cli_pause 20
end

# Has the helper judge the line and save for it. _ai_cli_answer is `reads` if there is no need, or empty if it can't.
function _ai_cli_begin --no-scope-shadowing
    set -g _ai_cli_answer
    set -g -- _ai_cli_line $argv[2]
    _ai_cli_is_off; and return
    _ai_cli_only_reads $argv[2]; and set _ai_cli_answer reads; and return
    test "0$_ai_cli_pause" -gt 0; and set _ai_cli_pause (math $_ai_cli_pause - 1); and return
    set -g _ai_cli_jobs (builtin jobs --pid)
    set _ai_cli_answer gone
    if test -p "$_ai_cli_helper/out"
        _ai_cli_describe $argv[2] >$_ai_cli_helper/report
        _ai_cli_ask $argv[1] 3
    end
    if test $_ai_cli_answer = gone
        _ai_cli_clear_up
        set -g _ai_cli_text 'ai-cli or bash could not be started'
        if command -q ai-cli; and command -q bash; and set -g _ai_cli_helper (_ai_cli_start)
            _ai_cli_describe $argv[2] >$_ai_cli_helper/report
            _ai_cli_ask $argv[1] 10
        end
    end
    test $_ai_cli_answer = off; and set -g _ai_cli_off
    contains -- $_ai_cli_answer done idle; and set -g _ai_cli_fault
    test $_ai_cli_answer = gone; and set -g _ai_cli_pause 20; and _ai_cli_clear_up
    _ai_cli_note_fault
end

function _ai_cli_clear_up
    test -p "$_ai_cli_helper/out"; and command rm -rf -- $_ai_cli_helper
end

function _ai_cli_confirm
    _ai_cli_say
    # fish's `read` would draw over the line. Ctrl-C only ends the reply, so that our caller goes on.
    command bash -pc '
        modes=$(stty -g) && stty icanon echo icrnl -isig eol ^C && printf "%s " "$0" || exit
        reply=$(dd count=1 2> /dev/null; echo .)
        stty "$modes"
        [[ $reply == *[[:space:]]. ]] || echo
        [[ $reply == yes[[:space:]]. ]]' $_ai_cli_text </dev/tty >&2
    or return 1
    _ai_cli_ask go 3
    _ai_cli_note_fault
    test $_ai_cli_answer != cancelled
end

function _ai_cli_end
    test "$_ai_cli_answer" = done; or return
    set -l started
    for pid in (builtin jobs --pid) (string match -q -- '*disown*' $_ai_cli_line; and echo $last_pid)
        contains -- $pid $_ai_cli_jobs; or set -a started $pid
    end
    test -p $_ai_cli_helper/out; and printf '%s\0' jobs '' "$started" >$_ai_cli_helper/report
    _ai_cli_ask end 3
    _ai_cli_note_fault
    _ai_cli_say
end

# Comes before whatever Enter is bound to, since no event can stop a line. Fails if the line is not to run.
function _ai_cli_enter --no-scope-shadowing
    set -q _ai_cli_editing; and commandline --is-valid; or return 0
    set -g _ai_cli_passed
    set -l _ai_line "$(commandline)"
    string match -rq -- '(?s)ai.*[*?]' $_ai_line; and set _ai_line "$(_ai_cli_keep_words $_ai_line)"
    abbr --query -- (commandline --current-token); and set _ai_line "$(_ai_cli_unabbreviated $_ai_line)"
    _ai_cli_begin begin $_ai_line
    if test "$_ai_cli_answer" = hold
        # Past the rows of the line that lie below the cursor.
        string repeat -n (math (count (commandline)) - (commandline --line) + 1) -N \n >&2
        _ai_cli_confirm; or set _ai_cli_answer cancelled
        _ai_cli_repaint
    end
    test "$_ai_cli_answer" = cancelled; and commandline --replace ''; and return 1
    set _ai_cli_passed $_ai_line
    commandline --function suppress-autosuggestion # one that has come meanwhile would stay on the screen
    return 0
end

# The line, with the abbreviation that Enter is about to expand.
function _ai_cli_unabbreviated -a line
    set -l word "$(commandline --current-token)"
    if test "$(commandline --current-process | string trim)" = $word
        abbr --show | string match -e -- " -- $word " | read -l --tokenize --list shown
        set line "$(string sub --end -(string length -- $word) -- $line)$shown[-1]"
    end
    printf %s $line
end

# At each prompt, since a change of key bindings or a plugin may have taken the keys since.
function _ai_cli_take_enter --on-event fish_prompt
    set -g _ai_cli_editing
    set -g _ai_cli_passed
    set -l now (bind --user; bind --preset \r 2>/dev/null)
    test "$now" = "$_ai_cli_bindings"; and return
    set -l start '^bind(?: --preset| -s| -[Mmk] \S+)*'
    # Each key that enters a line, and whatever else the user has put on Enter.
    set -l wanted $start' .* execute(?![\w-])|^bind(?: -M insert)?(?: -m \S+)? (?:\\\\[rn]|enter|ctrl-[jm]) '
    set -l builtins (bind --function-names)
    for binding in (bind | string match -re -- $wanted | string match -v '*_ai_cli_*')
        set -l parts (string match -r -- "($start \S+) (.*)" $binding)
        echo $parts[3] | read -l --tokenize --list commands
        set -l script
        for each in $commands
            contains -- $each $builtins; and set each "commandline --function $each"
            set -a script $each
        end
        eval $parts[2] (string escape -- "if _ai_cli_enter; $(string join '; ' -- $script); end")
    end
    set -g _ai_cli_bindings (bind --user; bind --preset \r 2>/dev/null)
end

# What is typed at a `read` is no command.
function _ai_cli_leave_enter --on-event fish_read
    set -e _ai_cli_editing
end

function _ai_cli_before --on-event fish_preexec --no-scope-shadowing
    set -e _ai_cli_editing
    set -g _ai_cli_folder $PWD
    set -g -- _ai_cli_shown $argv[1]
    _ai_cli_is_hidden $argv[1]; and set _ai_cli_shown
    # Another key may have entered the line, such as that of a history search.
    if test $argv[1] != "$_ai_cli_passed"; and test "$(string trim -- $argv[1])" != "$(string trim -- "$_ai_cli_passed")"
        _ai_cli_begin begin $argv[1]
        if test "$_ai_cli_answer" = hold
            set -a _ai_cli_said 'fish has begun this line, so any reply but yes restarts fish to stop it.'
            _ai_cli_confirm; or _ai_cli_restart
        end
    end
    _ai_cli_say
end

function _ai_cli_restart
    builtin history save
    # `exec` would only warn while there are jobs.
    disown (builtin jobs --pid) 2>/dev/null
    set -l fish (status fish-path)
    exec $fish
    exit
end
