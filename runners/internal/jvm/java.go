package jvm

import (
	"os"
	"regexp"
	"runtime"
	"slices"
)

var collectorFlag = regexp.MustCompile(`-XX:\+Use\w+GC\b`)

// flags gives the JVM's flags, with the command's own last so that they win.
func (c Command) flags() []string {
	flags := []string{
		"-Djava.io.tmpdir=" + Dir,
		"-XX:-UsePerfData", // it would leave a file in /tmp
		"-XX:ErrorFile=" + Dir + "/crash.log",
		"-Xss16m", // the engines walk a graph by recursion, and unrolled rounds are deep
		// The JVM only moves bytes, and most of its time goes into starting. An
		// optimising compiler or a concurrent collector would take cores from the workers.
		"-XX:TieredStopAtLevel=1", "-Xmn192m", "-XX:MetaspaceSize=256m",
		"-XX:+UnlockDiagnosticVMOptions", "-XX:-BytecodeVerificationRemote",
	}
	// Java refuses to start with two collectors.
	chosen := append(slices.Clone(c.Flags), os.Getenv("JAVA_TOOL_OPTIONS"), os.Getenv("JDK_JAVA_OPTIONS"), os.Getenv("_JAVA_OPTIONS"))
	if !slices.ContainsFunc(chosen, collectorFlag.MatchString) {
		flags = append(flags, "-XX:+UseSerialGC")
	}
	if runtime.GOOS == "linux" {
		flags = append(flags, "-XX:+UseTransparentHugePages")
	}
	if c.Debug == nil {
		flags = append(flags, "-Dorg.slf4j.simpleLogger.defaultLogLevel=warn")
	}
	// Without sun.security.action, a failed Spark task hangs its job.
	for _, pkg := range []string{"java.lang", "java.lang.invoke", "java.lang.reflect", "java.io", "java.net", "java.nio",
		"java.util", "java.util.concurrent", "java.util.concurrent.atomic", "sun.nio.ch", "sun.nio.cs", "sun.security.action", "sun.util.calendar"} {
		flags = append(flags, "--add-opens=java.base/"+pkg+"=ALL-UNNAMED")
	}
	return append(flags, c.Flags...)
}
