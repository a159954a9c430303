package team

import (
	"fmt"
	"reflect"
	"slices"

	"github.com/rein/rein/internal/state/tasks"
)

// next returns the first task that a member could claim: one that it was
// given, or else one that is nobody's.
func (s *State) next(m Member) (free *tasks.Task) {
	for _, task := range s.Tasks {
		switch {
		case task.Status != tasks.Pending:
		case task.Owner == m.Name && s.Waiting(task) == nil:
			return task
		case free == nil && task.Owner == "" && !slices.Contains(m.Declined, task.ID) && s.Waiting(task) == nil:
			free = task
		}
	}
	return free
}

// Offer returns the task that an idle member would wake for, or nil.
func (s *State) Offer(m Member) *tasks.Task {
	if m.Leaving || s.Held(m.Name) != nil {
		return nil
	}
	return s.next(m)
}

// Claim makes a task the member's own and in progress. Given no id it takes
// the next, and returns nil if there is none.
func (seat *Seat) Claim(id string) (*tasks.Task, error) {
	return seat.claim(func(s *State, me Member) (*tasks.Task, error) {
		if id == "" {
			return s.next(me), nil
		}
		switch task := s.task(id); {
		case task == nil:
			return nil, fmt.Errorf("task #%.20s does not exist", id)
		case task.Status == tasks.Completed:
			return nil, fmt.Errorf("task #%s is completed", id)
		case task.Owner != "" && task.Owner != me.Name:
			return nil, taken(task)
		case s.Waiting(task) != nil:
			return nil, blocked(task, s.Waiting(task))
		default:
			return task, nil
		}
	})
}

// ClaimOffered is [Seat.Claim] for a teammate between turns. One that holds a
// task, or is to shut down, gets none.
func (seat *Seat) ClaimOffered() (*tasks.Task, error) {
	return seat.claim(func(s *State, me Member) (*tasks.Task, error) { return s.Offer(me), nil })
}

func (seat *Seat) claim(choose func(*State, Member) (*tasks.Task, error)) (claimed *tasks.Task, _ error) {
	err := seat.act(func(s *State, me Member) (c change, _ error) {
		task, err := choose(s, me)
		if task == nil {
			return c, err
		}
		claimed = task.Clone()
		claimed.Status, claimed.Owner = tasks.InProgress, me.Name
		if c.Tasks = []*tasks.Task{claimed}; me.Status != Working {
			me.Status = Working
			c.Members = []Member{me}
		}
		return c, nil
	})
	if err != nil {
		return nil, err
	}
	return claimed, nil
}

func taken(task *tasks.Task) error {
	return fmt.Errorf("task #%s belongs to %s: take another, or ask the lead to move it", task.ID, task.Owner)
}

func blocked(task *tasks.Task, waiting []string) error {
	return fmt.Errorf("task #%s waits for %s", task.ID, tasks.Numbers(waiting))
}

// Change calls edit with a copy of the task list, which is kept unless edit
// fails or breaks the rules of claims. The team is locked meanwhile, so edit must not wait.
func (seat *Seat) Change(edit func(*tasks.List) error) error {
	return seat.act(func(s *State, me Member) (change, error) {
		list := &tasks.List{LastID: s.lastTask, Tasks: make([]*tasks.Task, len(s.Tasks))}
		for i, task := range s.Tasks {
			list.Tasks[i] = task.Clone()
		}
		if err := edit(list); err != nil {
			return change{}, err
		}
		if err := list.CheckLength(); err != nil {
			return change{}, err
		}
		r := revision{State: s, me: me, list: list}
		err := r.compare()
		return r.change, err
	})
}

// A revision is one member's edit of the list, on its way to being a change.
type revision struct {
	*State
	me     Member
	list   *tasks.List
	change change
}

func (r *revision) compare() error {
	kept := make(map[string]bool, len(r.list.Tasks))
	for _, task := range r.list.Tasks {
		old := r.task(task.ID)
		if kept[task.ID] = true; old != nil && isSame(old, task) {
			continue
		} else if old == nil {
			old = &tasks.Task{ID: task.ID, Status: tasks.Pending}
		}
		if err := r.admit(old, task); err != nil {
			return err
		}
		if _, err := task.Encode(); err != nil {
			return err
		}
		r.change.Tasks = append(r.change.Tasks, task)
	}
	for _, old := range r.Tasks {
		if !kept[old.ID] {
			if err := r.takeFromOwner(old); err != nil {
				return err
			}
			r.change.Deleted = append(r.change.Deleted, old.ID)
		}
	}
	return nil
}

func isSame(a, b *tasks.Task) bool {
	return a.Status == b.Status && a.Owner == b.Owner && a.Subject == b.Subject && a.Description == b.Description && a.ActiveForm == b.ActiveForm &&
		slices.Equal(a.Blocks, b.Blocks) && slices.Equal(a.BlockedBy, b.BlockedBy) &&
		(len(a.Metadata)+len(b.Metadata) == 0 || reflect.DeepEqual(a.Metadata, b.Metadata))
}

// admit holds an edited task to the rules of claims, and settles its owner and status.
func (r *revision) admit(old, task *tasks.Task) error {
	waiting := r.list.Waiting(task)
	if old.Status == task.Status && old.Owner == task.Owner {
		if task.Status == tasks.InProgress && slices.ContainsFunc(waiting, func(id string) bool { return !slices.Contains(old.BlockedBy, id) }) {
			return fmt.Errorf("%s has begun task #%s, so it cannot be made to wait: set it to pending too, and next time give blockedBy when you create it", task.Owner, task.ID)
		}
		return nil
	}
	if err := r.takeFromOwner(old); err != nil {
		return err
	}
	if task.Owner != "" {
		if err := checkName(task.Owner); err != nil {
			return fmt.Errorf("the owner %w", err)
		}
		owner, _ := r.Member(task.Owner)
		task.Owner = owner.Name
	}
	switch {
	case task.Status == tasks.Pending && old.Status != tasks.Pending && task.Owner == old.Owner,
		task.Status != tasks.Completed && task.Owner == "" && old.Owner != "":
		task.Status, task.Owner = tasks.Pending, ""
		r.decline(old)
	case task.Status == tasks.Pending:
	case task.Status == tasks.InProgress && task.Owner != "" && task.Owner != r.me.Name:
		task.Status = tasks.Pending // Only its owner can claim it.
	case waiting != nil:
		return blocked(task, waiting)
	case task.Owner == "":
		task.Owner = r.me.Name
	}
	return nil
}

// takeFromOwner lets the lead, and nobody else, move or end another's task.
func (r *revision) takeFromOwner(old *tasks.Task) error {
	switch {
	case old.Owner == "" || old.Owner == r.me.Name:
	case r.me.Name != Lead && r.me.Name != Outside:
		return taken(old)
	case old.Status == tasks.InProgress:
		r.note(&r.change, r.me.Name, old.Owner, fmt.Sprintf("%s has taken task #%s from you. Stop working on it.", r.me.Name, old.ID))
	}
	return nil
}

// decline keeps a task that the member gives back from being offered to it again.
func (r *revision) decline(old *tasks.Task) {
	if old.Owner != r.me.Name || r.me.Status == Gone || old.Status == tasks.Completed || r.list.Waiting(r.list.Get(old.ID)) != nil {
		return
	}
	isStale := func(id string) bool { return id == old.ID || r.task(id) == nil }
	r.me.Declined = append(slices.DeleteFunc(slices.Clone(r.me.Declined), isStale), old.ID)
	r.change.Members = []Member{r.me}
}
