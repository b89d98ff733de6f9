package main

import (
	"fmt"

	"github.com/alecthomas/kong"
	"github.com/willabides/kongplete"
)

// Each script asks the program itself, so none goes out of date, and falls back on file names.
var completionScripts = map[string]string{
	"bash": `complete -o default -C 'bellwether __complete --' bellwether`,
	"fish": `complete -c bellwether -a '(COMP_LINE=(commandline -cp) bellwether __complete)'`,
	"zsh": `_bellwether() {
	local found="$(COMP_LINE="${words[1,CURRENT]}" bellwether __complete)"
	compset -P '--*='
	compadd -- ${(f)found} || _files
}
compdef _bellwether bellwether`,
}

type completionCommand struct {
	Shell string `arg:"" enum:"bash,zsh,fish" help:"One of ${enum}."`
}

func (*completionCommand) Help() string {
	return `Tab then completes commands, flags, their choices and file names.

Examples:

  echo 'eval "$(bellwether completion bash)"' >> ~/.bashrc
  echo 'eval "$(bellwether completion zsh)"' >> ~/.zshrc    # after compinit
  bellwether completion fish > ~/.config/fish/completions/bellwether.fish`
}

func (c *completionCommand) Run() error {
	_, err := fmt.Println(completionScripts[c.Shell])
	return err
}

// completeCommand prints the words that could end the line in $COMP_LINE.
type completeCommand struct {
	Words []string `arg:"" optional:"" help:"Bash adds these, and they are not needed."`
}

func (*completeCommand) Run(parsed *kong.Context) error { //nolint:unparam // kong requires the error
	kongplete.Complete(parsed.Kong)
	return nil
}
