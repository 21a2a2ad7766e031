#!/bin/sh
# Replaces a running carctl with the one beside this script, for `carctl deploy`.
set -eu
umask 022
new=$(cd "$(dirname "$0")" && pwd)
previous=/var/lib/carctl-previous
probation=6s # twice the service's watchdog
# shellcheck source=common.sh
. "$new/common.sh"

# The terminal may be gone, which must not end the update.
say() { echo "$@" || true; }
refuse() {
	say "$@"
	exit 1
}

# Maps, scripts and recordings are in folders of their own.
each_setting() { find "$home" -maxdepth 1 -type f -size -4096k "$@"; }

# The cargo is pilots and maps, such as scripts/NAME/FILE and maps/FILE. Each file replaces its namesake, and
# the rest are left alone. The service's own user writes them, since it could have left links there.
cargo=$new/cargo
as_car() { (cd "$home" && runuser -u carctl -- env CARCTL_HOME="$home" "$@"); }
list_cargo() { [ ! -d "$cargo" ] || find "$cargo" -type f -printf '%P\0'; }
remove_cargo() { list_cargo | as_car xargs -0 rm -f --; }

keep_replaced() {
	# shellcheck disable=SC2016 # the inner shell expands these
	list_cargo | as_car xargs -0 -n 1 sh -c '[ ! -e "${1:-}" ] || printf "%s\0" "$1"' sh |
		as_car tar --null -T - -cf - >"$previous/replaced.tar"
}

install_cargo() {
	remove_cargo || return
	[ -d "$cargo" ] || return 0
	list_cargo | tar -C "$cargo" --null -T - -cf "$new/cargo.tar" && as_car tar -xf - <"$new/cargo.tar" || return
	[ ! -f "$new/pilot" ] || as_car /usr/bin/carctl service pilot car.toml "$(cat "$new/pilot")" || return
	sync
}

keep_previous() {
	rm -rf "$previous" && install -d -m 700 "$previous" "$previous/system" "$previous/settings" || return
	for file in $(files_in "$new/system"); do
		if [ -e "$file" ]; then cp --parents "$file" "$previous/system" || return; fi
	done
	each_setting -exec cp -a -t "$previous/settings" {} + && keep_replaced && sync
}

# Each step is tried, whatever became of the one before.
roll_back() {
	failed=0
	systemctl stop carctl.service || failed=1
	for file in $(files_in "$new/system"); do
		[ -e "$previous/system$file" ] || rm -f "$file"
	done
	install_system "$previous/system" || failed=1
	# shellcheck disable=SC2016 # the inner shell expands these
	each_setting -exec sh -c '[ -e "$1/${2##*/}" ] || rm "$2"' sh "$previous/settings" {} \;
	cp -a --remove-destination "$previous/settings/." "$home/" && chown carctl: "$home" || failed=1
	remove_cargo && as_car tar -xf - <"$previous/replaced.tar" || failed=1
	sync
	systemctl start carctl.service && return "$failed"
}

reads_settings() { "$1" service check "$home/car.toml"; }

# The hold fails if the car's process ends, and nobody can arm while it lasts.
comes_up_healthy() {
	install_system "$new/system" &&
		install_cargo &&
		systemctl start carctl.service &&
		/usr/bin/carctl service hold --for "$probation"
}

exec 9>/run/carctl-update.lock
flock -n 9 || refuse "Another update of this car is under way."
candidate=$new/system/usr/bin/carctl
"$candidate" version || refuse "The new program does not run on this machine. Nothing was changed."
if reads_settings /usr/bin/carctl 2>/dev/null && ! reads_settings "$candidate"; then
	refuse "The new version cannot read this car's car.toml. Nothing was changed."
fi
if [ -f "$new/pilot" ] && ! reads_settings "$candidate"; then
	refuse "A pilot is listed in the car's car.toml, so calibrate the car first. Nothing was changed."
fi
for file in "$cargo"/maps/*.yaml "$cargo"/maps/*.png; do
	theirs=maps/${file##*/}
	if [ -f "$file" ] && [ -e "$home/$theirs" ] && ! as_car cmp -s - "$theirs" <"$file"; then
		refuse "The car has another map of that name, in $home/$theirs. Rename yours, or delete that one. Nothing was changed."
	fi
done

# From here on the update ends one way or the other, even if the link drops.
trap '' HUP INT PIPE
if systemctl --quiet is-active carctl.service; then
	/usr/bin/carctl service hold -- systemctl stop carctl.service || refuse "Nothing was changed."
else
	systemctl stop carctl.service
fi
if ! keep_previous; then
	systemctl start carctl.service
	refuse "The running version could not be saved. Nothing was changed."
fi

say "Starting the new version, and watching it for $probation."
if comes_up_healthy; then
	say "The car is updated."
	exit 0
fi
journalctl --no-pager --quiet --unit carctl.service --lines 15 || true
roll_back || refuse "The new version is not healthy, and the old one did not come back. It is kept in $previous."
refuse "The new version is not healthy. The old one and its settings are back."
