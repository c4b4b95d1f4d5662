package jvm

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
)

const log4jConfig = `rootLogger.level = %s
rootLogger.appenderRef.console.ref = console
appender.console.type = Console
appender.console.name = console
appender.console.layout.type = PatternLayout
appender.console.layout.pattern = %%d{HH:mm:ss} %%p %%c{1}: %%m%%n%%ex
`

// WithLog4j has a server that logs through Log4j print its warnings, or more if verbose.
func (c Command) WithLog4j(verbose bool) Command {
	level := "warn"
	if verbose {
		level = "info"
	}
	c.Flags = append(c.Flags, "-Dlog4j2.configurationFile="+Dir+"/log4j2.properties")
	prepare := c.Prepare
	c.Prepare = func(dir string) error {
		err := os.WriteFile(filepath.Join(dir, "log4j2.properties"), fmt.Appendf(nil, log4jConfig, level), 0o600)
		if prepare != nil {
			err = errors.Join(err, prepare(dir))
		}
		return err
	}
	return c
}
