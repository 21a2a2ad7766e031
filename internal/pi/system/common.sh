# shellcheck shell=sh
# What installing and updating share. Both run as root on the Pi.

home=/var/lib/carctl

# put MODE OWNER FROM TO replaces a file so that a power cut leaves the old one or the new.
put() {
	install -D -m "$1" -o "$2" -g "$2" "$3" "$4.carctl-new" &&
		sync "$4.carctl-new" &&
		mv -fT "$4.carctl-new" "$4"
}

# files_in FOLDER lists the files of a tree that mirrors /. None has a blank in its name.
files_in() { (cd "$1" && find . -type f | cut -c2-); }

systemd_runs() { [ -d /run/systemd/system ]; }

# install_system FOLDER installs such a tree, and enables the services in it.
install_system() {
	for file in $(files_in "$1"); do
		case $file in
		/usr/bin/*) mode=755 ;;
		*) mode=644 ;;
		esac
		put "$mode" root "$1$file" "$file" || return
	done
	enable_services
}

enable_services() {
	systemd-sysusers carctl.conf &&
		install -d -m 700 -o carctl -g carctl "$home" &&
		systemctl --quiet enable carctl.service carctl-halt.service carctl-setup.service
}
