package main

import (
	"fmt"
	"os"

	"github.com/mdp/qrterminal/v3"
	"golang.org/x/term"

	"github.com/carctl/carctl/node"
)

func onTerminal() bool { return term.IsTerminal(int(os.Stdout.Fd())) }

// underService reports whether standard output goes to systemd's journal. A
// desktop's terminals inherit that variable too.
func underService() bool { return os.Getenv("JOURNAL_STREAM") != "" && !onTerminal() }

func printLink(link string) {
	if onTerminal() {
		qrterminal.GenerateHalfBlock(link, qrterminal.L, os.Stdout)
	}
	fmt.Printf("\nOpen this link to drive:\n\n  %s\n\n", link)
}

// announce shows where the page is, with the secret only if the output is no log.
func announce(n *node.Node, withSecret bool) {
	if !withSecret {
		fmt.Printf("The page is at http://%s/ (run `carctl pair` for the pairing link).\n", n.Address())
		return
	}
	printLink(n.Link())
	if n.Loopback() {
		fmt.Println("Only this machine can reach it. To drive from a phone, add --listen :8080.")
	}
}
