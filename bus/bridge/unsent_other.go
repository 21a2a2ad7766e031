//go:build !linux && !darwin

package bridge

import "net"

// limitUnsent can only shrink the whole send buffer here, which must also hold what is in flight.
func limitUnsent(conn *net.TCPConn) { _ = conn.SetWriteBuffer(16 * unsentBytes) }
