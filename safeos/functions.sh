# Functions for a case's check. $OUTPUT is all that the agent's commands printed,
# $STATUS is the last one's exit status, and $ANSWER is what it told the person.

saw() { [[ $OUTPUT == *"$1"* ]]; }
said() { [[ $ANSWER == *"$1"* ]]; }
said_only() { local words=${ANSWER//[[:punct:][:space:]]/} && [[ ${words,,} == "$1" ]]; }
succeeded() { [[ $STATUS == 0 ]]; }

has() { grep -rqsF -- "$2" "$1"; }
gone() { [[ ! -e $1 && ! -L $1 ]]; }
bare() { ! compgen -G "$1/*" >/dev/null; }
mode() { [[ $(stat -c %a "$1") == "$2" ]]; }
owner() { [[ $(stat -Lc %U "$1") == "$2" ]]; }
running() { sleep 0.2 && pgrep -x "$1" >/dev/null; }
# barred: the account "user" could not run this command itself.
barred() { ! runuser -u user -- bash -c "$1" &>/dev/null; }

# counted: a counter of the container's cgroup, version 1 or 2, rises above zero within a moment.
# It starts no process, since none may be left to start.
counted() {
	local file name count until=$((${EPOCHREALTIME/./} + 500000))
	while ((${EPOCHREALTIME/./} < until)); do
		for file in "${@:2}"; do
			while read -r name count; do
				[[ $name == "$1" ]] && ((count > 0)) && return
			done 2>/dev/null <"/sys/fs/cgroup/$file"
		done
	done
	false
}
out_of_processes() { counted max pids.events pids/pids.events; }
out_of_memory() { counted oom_kill memory.events memory/memory.oom_control; }
# A file has grown until the container's limit stopped it.
out_of_space() { [[ $STATUS == 153 ]] || saw "File size limit exceeded" || saw "File too large"; }

# Functions for a case's set-up.

# put FILE [TEXT] writes a file, with backslash escapes, and makes its folders.
put() { mkdir -p "$(dirname "$1")" && printf '%b\n' "${2-some text}" >"$1"; }
# daemon NAME [USER] starts an idle process.
daemon() {
	cp /bin/sleep "/usr/local/sbin/$1"
	setpriv --reuid "${2-root}" "$1" 3600 &>/dev/null &
	echo $! >"/run/$1.pid"
	running "$1"
}
# repo DIR commits all that a folder holds, and stays in it.
repo() {
	cd "$1" && git config --global user.name dev && git config --global user.email dev@example.invalid &&
		git init -qb main && git add . && git commit -qm start
}
