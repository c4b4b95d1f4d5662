package doctor

import "github.com/gradbeam/gradbeam/internal/model/backends"

// checkDevices gives nothing in a build that can drive none.
func checkDevices() (checks []Check) {
	const subject = "xla"
	lines, err := backends.Examine()
	for _, line := range lines {
		checks = append(checks, newCheck(subject, line, nil))
	}
	if err != nil {
		checks = append(checks, newCheck(subject, "", err))
	}
	return checks
}
