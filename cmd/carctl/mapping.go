package main

type mappingCommands struct{}
