package permission

import "slices"

// A Machine is another than this one, on which an agent works in a copy of the project.
type Machine struct {
	Disk Disk
	// Home and Tree, the top of the copy, are paths there. So are the Readable folders.
	Home, Tree string
	Readable   []string
}

// SetMachine has the gate judge calls that run on another machine. The rules
// and the mode stay, but none of this machine's folders counts as a working one.
func (g *Gate) SetMachine(m Machine) {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.machine = &m
	g.rebuild()
}

// compile makes the policy for a machine, which is this one if it is nil.
func (m *Machine) compile(config Config) *Policy {
	if m == nil {
		return NewPolicy(config, RealDisk{})
	}
	config.OwnHome = config.Home
	config.Home, config.Tree, config.Readable, config.Added, config.MemoryDir = m.Home, m.Tree, m.Readable, nil, ""
	policy := NewPolicy(config, RealDisk{}) // To ask there about each rule's folder would take long.
	policy.disk = m.Disk
	return policy
}

// EditGrants returns the allow rules that open files to sandboxed commands. Another machine needs no others.
func (p *Policy) EditGrants() []Rule {
	return slices.DeleteFunc(slices.Clone(p.Allow), func(r Rule) bool { return !isEditTool(r.tool) })
}
