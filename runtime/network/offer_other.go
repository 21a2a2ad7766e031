//go:build !unix

package network

func (c *boundedConn) offer([]byte) (written int) { return 0 }
