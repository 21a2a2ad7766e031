package main

// recordCommands make recordings.
type recordCommands struct{}
