package job

import "reflect"

// Keys lists the sections and keys of a job file.
func Keys() []string { return keysUnder(reflect.TypeFor[Job](), "") }

func keysUnder(section reflect.Type, prefix string) (keys []string) {
	for i, name := range keysOf(section) {
		keys = append(append(keys, prefix+name), keysUnder(section.Field(i).Type, prefix+name+".")...)
	}
	return keys
}
