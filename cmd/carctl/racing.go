package main

type racingCommands struct{}
