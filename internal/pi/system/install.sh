#!/bin/sh
# Installs carctl from the boot partition, at the first boot after `carctl flash`.
# It needs no network. If it is cut short, it can safely run again.
set -eu
umask 022
card=$(cd "$(dirname "$0")" && pwd)
once=$card/once # handed over once, and then wiped from the card
[ -e "$card/pending" ] || exit 0
# shellcheck source=common.sh
. "$card/common.sh"

# The log is on the boot partition, where a laptop can read it.
exec >"$card/install.log" 2>&1

set_host_name() {
	name=$(cat "$once/hostname")
	echo "$name" >/etc/hostname
	hosts=$(grep -v '^127\.0\.1\.1[[:space:]]' /etc/hosts || true)
	printf '%s\n127.0.1.1\t%s\n' "$hosts" "$name" >/etc/hosts
	if systemd_runs; then hostname "$name"; fi
}

# The keys go to the first user, whom Raspberry Pi Imager names.
add_ssh_keys() {
	user=$(getent passwd 1000 | cut -d: -f1)
	if [ -z "$user" ]; then
		echo "The SSH key was not added, since this system has no first user."
		return
	fi
	# shellcheck disable=SC2016 # the inner shell expands these
	runuser -u "$user" -- sh -ec '
		umask 077 && mkdir -p "$1/.ssh" && cd "$1/.ssh" && touch authorized_keys
		[ -z "$(tail -c 1 authorized_keys)" ] || echo >>authorized_keys
		while IFS= read -r key; do
			grep -qxF -e "$key" authorized_keys || printf "%s\n" "$key" >>authorized_keys
		done' sh "$(getent passwd 1000 | cut -d: -f6)" <"$once/authorized_keys"
	systemctl --quiet enable ssh.service
	if systemd_runs; then systemctl --no-block start ssh.service; fi
}

# Raspberry Pi OS keeps the radio off until it is given a country. The hotspot
# needs none, since its channel is allowed everywhere.
start_wifi() {
	for saved in /var/lib/systemd/rfkill/*:wlan; do
		if [ -f "$saved" ]; then echo 0 >"$saved"; fi
	done
	state=/var/lib/NetworkManager/NetworkManager.state
	if [ -f "$state" ]; then sed -i 's/^WirelessEnabled=false/WirelessEnabled=true/' "$state"; fi
	systemd_runs || return 0
	rfkill unblock wifi || true
	if systemctl --quiet is-active NetworkManager.service; then
		nmcli general reload conf && nmcli connection reload && nmcli radio wifi on
		iw dev wlan0 set power_save off # it may have joined a network already
	fi
}

wipe() {
	[ -d "$1" ] || return 0
	find "$1" -type f -exec shred -n 1 -u {} +
	rm -r "$1"
}

install_system "$card/system"
if [ -f "$once/secret" ]; then put 600 carctl "$once/secret" "$home/secret"; fi
if [ -f "$once/hotspot" ]; then put 644 carctl "$once/hotspot" "$home/hotspot"; fi
if [ -f "$card/car.toml" ] && [ ! -e "$home/car.toml" ]; then put 644 carctl "$card/car.toml" "$home/car.toml"; fi
for profile in "$once"/*.nmconnection; do
	if [ -f "$profile" ]; then put 600 root "$profile" "/etc/NetworkManager/system-connections/${profile##*/}"; fi
done
if [ -f "$once/hostname" ]; then set_host_name; fi
if [ -f "$once/authorized_keys" ]; then add_ssh_keys; fi
start_wifi || echo "Wi-Fi may need a restart of the Pi."

sync
# Renamed first, so that a second run never installs a half-wiped secret.
wipe "$card/spent"
if [ -d "$once" ]; then mv "$once" "$card/spent" && sync; fi
wipe "$card/spent"
: >"$card/installed"
rm "$card/pending"
echo "carctl is installed."
sync

if systemd_runs; then
	modprobe i2c-dev || true
	systemctl daemon-reload
	systemctl --no-block start carctl.service
fi
