// Command bellwether is the analyst's tool: it ranks, tests and converts files
// of reshares, sends them to Kafka, and runs the whole pipeline as a demo.
package main

import (
	"os"
	"slices"

	"github.com/alecthomas/kong"

	"bellwether/config"
	"bellwether/internal/process/cli"
	"bellwether/internal/process/memory"
)

// root lists the commands, by who needs them.
type root struct {
	cli.Common
	Memory config.Size `placeholder:"SIZE" help:"Memory that a command keeps within, or stops with a message. Default: 75% of the container's or the machine's."`

	Demo        demoCommand        `cmd:"" group:"For analysts:" help:"Run the whole pipeline in one process, and watch it."`
	Trends      trendsCommand      `cmd:"" group:"For analysts:" help:"See which posts and tags are taking off, and who carries them."`
	Rank        rankCommand        `cmd:"" group:"For analysts:" help:"Choose the accounts that together will reach furthest."`
	Explain     explainCommand     `cmd:"" group:"For analysts:" help:"See why an account is chosen, or why not."`
	Post        postCommand        `cmd:"" group:"For analysts:" help:"See how one post has travelled."`
	Activity    activityCommand    `cmd:"" group:"For analysts:" help:"See what accounts and tags did in a period, beside the one before."`
	Rings       ringsCommand       `cmd:"" group:"For analysts:" help:"Find groups of accounts that reshare in step."`
	Communities communitiesCommand `cmd:"" group:"For analysts:" help:"See which communities the seeds cover, and which they miss."`
	Plan        planCommand        `cmd:"" group:"For analysts:" help:"Choose accounts within a budget."`
	Report      reportCommand      `cmd:"" group:"For analysts:" help:"Write one HTML file about a period, to send or print."`
	Graph       graphCommand       `cmd:"" group:"For analysts:" help:"Write who reshares whom, for Gephi."`
	Backtest    backtestCommand    `cmd:"" group:"For analysts:" help:"See how each way of choosing seeds would have done."`

	Convert  convertCommand  `cmd:"" group:"For those who bring the data:" help:"Write any supported input as clean steps."`
	Send     sendCommand     `cmd:"" group:"For those who bring the data:" help:"Send files to the input topic."`
	Bridge   bridgeCommand   `cmd:"" group:"For those who bring the data:" help:"Follow a live feed into the input topic."`
	Generate generateCommand `cmd:"" group:"For those who bring the data:" help:"Write synthetic cascades."`

	Doctor     doctorCommand     `cmd:"" group:"For operators:" help:"Check the services' settings against Kafka, and say what to fix."`
	Broker     brokerCommand     `cmd:"" group:"For operators:" help:"Run an embedded Kafka broker, for development."`
	Completion completionCommand `cmd:"" group:"For operators:" help:"Print the script that makes Tab work in a shell."`
	Complete   completeCommand   `cmd:"" name:"__complete" hidden:""`

	Solve    solveCommand    `cmd:"" group:"For researchers:" help:"Choose seeds under independent cascade or linear threshold."`
	Simulate simulateCommand `cmd:"" group:"For researchers:" help:"Estimate how far given seeds spread under those models."`
	Study    studyCommand    `cmd:"" group:"For researchers:" help:"Repeat the experiments of the two papers."`
}

// BeforeReset runs before the help is printed. It leaves the model's own flags to the commands that study the model.
func (*root) BeforeReset(command *kong.Context) error { //nolint:unparam // kong wants a hook to return an error
	if node := command.Selected(); node != nil && node.Group != nil && node.Group.Key == "For analysts:" && node.Name != "backtest" {
		for _, flag := range node.Flags {
			flag.Hidden = flag.Hidden || slices.Contains([]string{"model", "tau", "beta"}, flag.Name)
		}
	}
	return nil
}

func (r *root) Around(run func() error) error {
	limit, err := memory.Limit(r.Memory)
	if err != nil {
		return err
	}
	return memory.Within(limit, run)
}

var program = cli.Program{
	Name: "bellwether",
	Description: `Find the accounts that, together, spread things furthest.

Examples:

  bellwether demo
  bellwether rank steps.csv --k 10
  bellwether send steps.csv --brokers kafka-1:9092`,
}

func main() {
	if len(os.Args) == 1 {
		os.Args = append(os.Args, "--help")
	}
	os.Exit(program.Main(new(root)))
}
