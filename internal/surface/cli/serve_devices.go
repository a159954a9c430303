package cli

import (
	"fmt"
	"io"
	"os"
	"text/tabwriter"
	"time"

	"github.com/spf13/cobra"

	"github.com/rein/rein/internal/plain"
	"github.com/rein/rein/internal/state/devices"
	"github.com/rein/rein/internal/state/home"
	"github.com/rein/rein/internal/surface/web"
)

// newDeviceCommands work on the record of devices, so they need no server and send no secret anywhere.
func newDeviceCommands() []*cobra.Command {
	command := func(use, short string, arguments int, run func(io.Writer, devices.Store, []string) error) *cobra.Command {
		return &cobra.Command{Use: use, Short: short, Args: cobra.ExactArgs(arguments), RunE: func(cmd *cobra.Command, args []string) error {
			dir, err := home.Find(os.Environ())
			if err != nil {
				return err
			}
			return run(cmd.OutOrStdout(), devices.Store{Home: dir}, args)
		}}
	}
	return []*cobra.Command{
		command("pair", "Print a link that signs in one browser", 0, func(out io.Writer, store devices.Store, _ []string) error {
			return printCode(out, store, web.RunningAt(store.Home))
		}),
		command("token NAME", "Print a new token, for a program", 1, printToken),
		command("devices", "List the devices that may use the server", 0, listDevices),
		command("revoke ID", "Shut out a device, at once", 1, revokeDevice),
	}
}

func printToken(out io.Writer, store devices.Store, args []string) error {
	_, token, err := store.Add(args[0])
	if err == nil {
		_, err = fmt.Fprintln(out, token)
	}
	return err
}

func listDevices(out io.Writer, store devices.Store, _ []string) error {
	known, err := store.List()
	if err != nil {
		return err
	} else if len(known) == 0 {
		warn("No device is paired. To pair one, run: rein serve pair")
		return nil
	}
	table := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "ID\tPAIRED\tNAME")
	for _, d := range known {
		fmt.Fprintf(table, "%s\t%s\t%s\n", plain.Text(d.ID), localTime(d.Paired, time.DateOnly+" 15:04"), plain.Text(d.Name))
	}
	return table.Flush()
}

func revokeDevice(out io.Writer, store devices.Store, args []string) error {
	d, err := store.Revoke(args[0])
	if err != nil {
		return fmt.Errorf("%w (`rein serve devices` lists them)", err)
	}
	_, err = fmt.Fprintf(out, "Revoked %s.\n", plain.Text(d.Name))
	return err
}
