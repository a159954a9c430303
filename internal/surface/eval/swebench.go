package eval

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"path/filepath"
	"strings"

	"github.com/rein/rein/internal/textfile"
)

// An instance is one of SWE-bench's, less all that would give the answer away.
type instance struct {
	ID      string `json:"instance_id"`
	Repo    string `json:"repo"`
	Commit  string `json:"base_commit"`
	Problem string `json:"problem_statement"`
}

// LoadInstances reads SWE-bench's instances from JSON lines or a JSON list. Their repositories
// lie below source, which is a URL or a folder. They have no check: that is SWE-bench's own.
func LoadInstances(path, source string) (tasks []*Task, err error) {
	data, err := textfile.Bytes(path, maxArchiveBytes)
	if err == nil {
		data, err = textfile.Decode(data)
	}
	if err != nil {
		return nil, fmt.Errorf("the instances cannot be read: %w", err)
	}
	instances, err := decodeInstances(bytes.TrimSpace(data))
	if err != nil {
		return nil, fmt.Errorf("%s is not a list of SWE-bench's instances: %w", path, err)
	}
	if !strings.Contains(source, ":") {
		if source, err = filepath.Abs(source); err != nil {
			return nil, err
		}
	}
	for i, in := range instances {
		if in.ID == "" || !filepath.IsLocal(in.Repo) || in.Commit == "" || in.Problem == "" {
			return nil, fmt.Errorf("%s: instance %d needs an instance_id, a repo like owner/name, a base_commit and a problem_statement", path, i+1)
		}
		tasks = append(tasks, &Task{Name: in.ID, config: config{Git: strings.TrimSuffix(source, "/") + "/" + in.Repo, Commit: in.Commit},
			Prompt: "Resolve this issue by changing the repository's code.\n\n" + in.Problem})
	}
	if tasks == nil {
		return nil, fmt.Errorf("%s holds no instance", path)
	}
	return tasks, checkNames(tasks)
}

func decodeInstances(data []byte) (instances []instance, err error) {
	if bytes.HasPrefix(data, []byte("[")) {
		err = json.Unmarshal(data, &instances)
		return instances, err
	}
	for decoder := json.NewDecoder(bytes.NewReader(data)); decoder.More(); {
		var in instance
		if err := decoder.Decode(&in); err != nil {
			return nil, fmt.Errorf("instance %d: %w", len(instances)+1, err)
		}
		instances = append(instances, in)
	}
	return instances, nil
}

// writePredictions writes each task's first patch as a line of SWE-bench's predictions.
func (r *Report) writePredictions(w io.Writer) error {
	encoder := json.NewEncoder(w)
	for _, task := range r.Tasks {
		if len(task.Trials) == 0 {
			continue
		}
		if err := encoder.Encode(map[string]string{"instance_id": task.Name, "model_name_or_path": "rein/" + r.Model, "model_patch": task.Trials[0].patch}); err != nil {
			return err
		}
	}
	return nil
}
