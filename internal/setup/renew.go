package setup

import "reflect"

// Renew is [Load], unless an earlier setup, which may be nil, has the same flags and no file has changed since.
func Renew(earlier *Setup, flags Flags) (*Setup, error) {
	if earlier != nil && reflect.DeepEqual(earlier.Flags, flags.narrowed()) && earlier.Stamp == earlier.CurrentStamp() {
		return earlier, nil
	}
	return Load(flags)
}
