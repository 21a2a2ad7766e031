package main

// piCommands set up and look after a Raspberry Pi.
type piCommands struct {
	Pair pairCommand `cmd:"" help:"Show the pairing link and its QR code."`
}
