package bridge

// ServeTCP lets a test ask for a login on loopback.
var ServeTCP = (*Bridge).serveTCP
