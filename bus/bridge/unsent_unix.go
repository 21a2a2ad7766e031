//go:build linux || darwin

package bridge

import (
	"net"

	"golang.org/x/sys/unix"
)

// limitUnsent is best effort: without it a slow client only lags further.
func limitUnsent(conn *net.TCPConn) {
	if raw, err := conn.SyscallConn(); err == nil {
		_ = raw.Control(func(fd uintptr) {
			_ = unix.SetsockoptInt(int(fd), unix.IPPROTO_TCP, unix.TCP_NOTSENT_LOWAT, unsentBytes)
		})
	}
}
