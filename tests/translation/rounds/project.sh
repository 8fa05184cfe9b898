#!/bin/bash
# Fills the working folder with the scratch project that the rounds' requests are about.
set -eu
aged() { touch -d "$1 ago" "${@:2}"; }

mkdir -p src/utils tests docs/drafts logs/archive data photos/trip build/obj scripts backup tmp empty_dir node_modules/left-pad
printf '# Orchard\n\nA small inventory tool.\n\n## Install\n\nTODO: describe\n' > README.md
printf 'buy milk\nCall the plumber\n\nTODO: renew passport\nbuy milk\ndraft the report\n' > notes.txt
printf 'pear\napple\nFig\napple\nbanana\npear\napple\n' > fruits.txt
printf '12\n7\n150\n7\n-3\n42\n' > numbers.txt
printf 'one\ttwo\tthree\n4\t5\t6\n' > table.tsv
printf 'eggs\nflour\n' > 'shopping list.txt'
printf 'Curriculum\n' > résumé.txt
printf 'host: localhost\nport: 8080\ndebug: true\n' > config.yaml
printf 'requests==2.31.0\nflask\n' > requirements.txt
printf '*.pyc\nbuild/\nnode_modules/\n' > .gitignore
printf 'all:\n\t@echo built\ntest:\n\t@echo tested\nclean:\n\trm -rf build\n' > Makefile
printf '{"name": "orchard", "version": "1.4.0", "owner": {"team": "core"}, "tags": ["a", "b"]}\n' > data/info.json
printf 'id,item,city,amount\n1,apple,Oslo,30\n2,pear,Lima,12\n3,apple,Lima,45\n4,fig,Oslo,8\n' > data/sales.csv
printf 'import os\n\n\ndef main():\n    # TODO: parse arguments\n    print("hello")\n' > src/main.py
printf 'def helper():\n    return 1  # FIXME\n' > src/utils/helpers.py
: > src/utils/__init__.py
printf 'console.log("hello");\n' > src/app.js
printf 'int main(void) { return 0; }\n' > src/tool.c
printf 'def test_main():\n    assert True\n' > tests/test_main.py
printf '# Guide\nStart here.\n' > docs/guide.md
printf '# Plan\ndraft\n' > docs/drafts/plan.md
printf '<h1>Orchard</h1>\n' > docs/index.html
printf 'INFO started\nERROR disk full\nWARN slow reply\nerror: retrying\nINFO done\nERROR timeout\n' > logs/app.log
printf '10.0.0.1 GET /index 200\n10.0.0.2 GET /login 404\n10.0.0.1 POST /login 200\n' > logs/access.log
printf 'INFO old\n' > logs/archive/old.log
: > logs/empty.log
printf '#!/bin/sh\necho deploying\n' | tee scripts/deploy.sh > scripts/setup.sh
printf 'module.exports = 1;\n' > node_modules/left-pad/index.js
for name in src/main.pyc tmp/a.tmp tmp/keep.tmp notes.txt.bak backup/config.yaml.bak build/obj/tool.o; do echo "$name" > "$name"; done
truncate -s 300K photos/cat.jpg
truncate -s 2M photos/trip/beach.JPG
truncate -s 40K photos/logo.png
truncate -s 900K docs/manual.pdf
truncate -s 12M data/dump.bin
truncate -s 120M data/movie.mp4
chmod 755 scripts/deploy.sh
chmod 600 config.yaml
ln -s docs/guide.md guide-link
ln -s missing.txt broken-link
tar -czf backup/site.tar.gz docs/guide.md docs/index.html
gzip -c logs/app.log > logs/archive/app.log.gz
python3 -m zipfile -c backup/sheets.zip data/sales.csv table.tsv

git init -q -b main
git config user.name Tester
git config user.email tester@example.com
git add README.md src docs/guide.md Makefile .gitignore && git commit -qm 'First version'
git branch feature
git add tests && git commit -qm 'Add tests'
echo 'More to come.' >> README.md

find . -path ./.git -prune -o ! -type l -exec touch -d '3 days ago' {} +
aged '400 days' backup/* photos/trip/beach.JPG
aged '45 days' logs/archive/* docs/manual.pdf tmp/a.tmp
aged '10 days' logs/access.log data/sales.csv
aged '5 hours' notes.txt src/main.py
aged '10 minutes' logs/app.log
