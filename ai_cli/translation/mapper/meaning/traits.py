"""What a pattern can declare about itself, so that no code needs to know it by its id."""

# `traits = […]`: what is true of the pattern's output or of its wording.
TRAITS: tuple[str, ...] = (
    "contents",  # it takes what the folder in `does.from` holds, and not the folder itself
    "counts-repeats",  # it reports on the lines that occur several times
    "cuts-columns",  # it prints the columns of the slot `column`
    "distinct",  # no line of its output occurs twice
    "drops-copies",  # it deletes the duplicates among its files, which fill its slot `removals`
    "drops-header",  # it leaves out a table's header
    "echoes",  # it prints text that the request gave
    "excerpt",  # it prints only some lines or columns of its input
    "groups",  # it prints a figure of `column` for each `group`, sorted by `order`
    "head-or-tail",  # it prints the lines at one `end` of its input
    "in-own-folder",  # if `does.into` is left out, it is the folder of its files
    "keeps-header",  # a table's header stays its first line
    "lists-copies",  # it lists the duplicates among its files
    "lists-files",  # each line of its output names a file
    "new-file",  # the file that it writes, `does.to` or else `gives`, is meant to be a new one
    "picks-lines",  # each line of its output is a line of its input
    "reads-numbers",  # it takes each line of its input for a number
    "reads-text",  # it reads the content of its selection's files
    "removes",  # it takes something out of a text
    "reshapes",  # its output is a new version of its input, and can take that file's place
    "runs-sql",  # `tables/` fills its slots; its slot `request` may hold another such pattern's reading
    "sorts",  # its output is sorted
    "stays-in-place",  # it replaces each file with another beside it, as gzip does
    "unpacks-apart",  # each archive gets a folder of its name; those that hold one fill its slot `unpackings`
)

# `role = "…"`: the one shipped pattern that the mapper uses where a request implies a step.
ROLES: tuple[str, ...] = (
    "cat",  # prints the named files
    "cat-set",  # prints the files of a selection
    "command-output",  # runs a quoted command
    "echo",  # prints a quoted text
    "for-each",  # runs stages once for each file of a selection
    "gzip-text",  # prints what a .gz file holds
    "pdf-text",  # prints the text of a PDF
    "save",  # writes output to a file
    "show-output",  # prints a result in place of editing the file
    "skip-header",  # prints a table's data rows
    "sort",  # sorts lines
    "table-edit",  # runs SQL that changes a table
    "table-query",  # shows the result of SQL
    "table-write",  # saves the result of SQL
)
