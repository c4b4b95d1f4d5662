package main

import (
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/gradbeam/gradbeam/pipelines"
)

// settingsCommand tells the Python package which flags and keys each command takes, so that it lists none itself.
func settingsCommand() *cobra.Command {
	return &cobra.Command{
		Use:    "settings",
		Hidden: true,
		Args:   cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			all := map[string]map[string][]string{}
			for _, other := range command.Root().Commands() {
				takes := map[string][]string{}
				other.Flags().VisitAll(func(flag *pflag.Flag) { takes["flags"] = append(takes["flags"], flag.Name) })
				for _, key := range pipelines.Keys() {
					if reads(other.Name(), key) {
						takes["keys"] = append(takes["keys"], key)
					}
				}
				all[other.Name()] = takes
			}
			return printJSON(command, all)
		},
	}
}
