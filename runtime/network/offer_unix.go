//go:build unix

package network

import "syscall"

// offer writes as much as the kernel takes at once. An error is left for the next Write to find.
func (c *boundedConn) offer(data []byte) (written int) {
	raw, err := c.Conn.(syscall.Conn).SyscallConn()
	if err != nil {
		return 0
	}
	// Unlike raw.Write, Control does not heed the deadline of an earlier Write. The descriptor never blocks.
	_ = raw.Control(func(fd uintptr) { written, _ = syscall.Write(int(fd), data) })
	return max(written, 0)
}
