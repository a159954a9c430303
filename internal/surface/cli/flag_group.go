package cli

import (
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"
)

// A group defines flags under one heading of the help.
type group struct {
	cmd     *cobra.Command
	heading string
}

func section(cmd *cobra.Command, heading string) group {
	cmd.Flags().SortFlags = false
	return group{cmd, heading}
}

// add files a flag under the heading, and returns its name.
func (g group) add(name string) string {
	if g.cmd.Annotations == nil {
		g.cmd.Annotations = map[string]string{}
	}
	g.cmd.Annotations[name] = g.heading
	return name
}

func (g group) flag(value *bool, name, short, usage string) {
	g.cmd.Flags().BoolVarP(value, g.add(name), short, false, usage)
}

func (g group) text(value *string, name, usage string) {
	g.cmd.Flags().StringVar(value, g.add(name), "", usage)
}

func (g group) list(value *[]string, name, usage string) {
	g.cmd.Flags().StringArrayVar(value, g.add(name), nil, usage)
	g.cmd.Flags().Lookup(name).Annotations = map[string][]string{variadic: {}}
}

// choice defines a flag that takes one of some values, or one of their older names.
func (g group) choice(value *string, name, usage string, choices []string, older ...string) {
	g.cmd.Flags().Var(&choiceValue{value, choices, older}, g.add(name), usage)
}

type choiceValue struct {
	value          *string
	choices, older []string
}

func (c *choiceValue) String() string { return *c.value }

func (c *choiceValue) Type() string { return "string" }

func (c *choiceValue) Set(value string) error {
	if !slices.Contains(c.choices, value) && !slices.Contains(c.older, value) {
		return fmt.Errorf("choose one of %s", strings.Join(c.choices, ", "))
	}
	*c.value = value
	return nil
}
