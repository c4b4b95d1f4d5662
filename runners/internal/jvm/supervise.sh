# Usage: sh supervise.sh DIR SOCKETS GRACE COMMAND...
#
# Runs COMMAND until it exits or standard input is closed, as the kernel does when
# the parent dies. It gets GRACE seconds to end by itself. Then removes both folders
# and kills this process group, which the parent made for the purpose.
dir=$1 sockets=$2 grace=$3
shift 3
exec 3<&0
"$@" 3<&- &
server=$!
# Nobody reads the output once the parent is dead.
trap '' PIPE
(
	read -r _ <&3
	[ "$grace" -eq 0 ] || { kill -s TERM "$server" && sleep "$grace"; }
	kill -s KILL "$server"
) &
wait "$server" && echo "exited normally"
rm -rf "$dir" "$sockets"
kill -s KILL 0
