package cli

import (
	"fmt"
	"io/fs"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"
	"testing"

	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/syntax"
)

// A docPage is what the tests need of one Markdown file.
type docPage struct {
	anchors, links, scripts []string
}

func repository() fs.FS { return os.DirFS("../../..") }

// readManual returns the pages by their paths from the top of the repository.
func readManual(t *testing.T) map[string]docPage {
	t.Helper()
	pages := map[string]docPage{}
	for _, pattern := range []string{"*.md", "docs/*.md"} {
		names, _ := fs.Glob(repository(), pattern) // The patterns are well formed.
		for _, name := range names {
			text, err := fs.ReadFile(repository(), name)
			if err != nil {
				t.Fatal(err)
			}
			pages[name] = parseDocPage(strings.ReplaceAll(string(text), "\r\n", "\n"))
		}
	}
	if len(pages["README.md"].links) == 0 {
		t.Fatal("the README is missing, or has no links")
	}
	return pages
}

func parseDocPage(text string) (page docPage) {
	fence := regexp.MustCompile("(?ms)^```(\\w*)\n(.*?)^```$")
	for _, block := range fence.FindAllStringSubmatch(text, -1) {
		if block[1] == "sh" {
			page.scripts = append(page.scripts, block[2])
		}
	}
	prose := fence.ReplaceAllString(text, "")
	notInAnchor := regexp.MustCompile(`[^\pL\pN _-]`) // As on GitHub.
	for _, heading := range regexp.MustCompile(`(?m)^#+ (.*)`).FindAllStringSubmatch(prose, -1) {
		page.anchors = append(page.anchors, strings.ReplaceAll(notInAnchor.ReplaceAllString(strings.ToLower(heading[1]), ""), " ", "-"))
	}
	// A target with a colon is a URL.
	for _, link := range regexp.MustCompile(`\]\(([^:) ]+)\)`).FindAllStringSubmatch(prose, -1) {
		page.links = append(page.links, link[1])
	}
	return page
}

func resolveLink(from, link string) (file, anchor string) {
	if file, anchor, _ = strings.Cut(link, "#"); file == "" {
		return from, anchor
	}
	return path.Join(path.Dir(from), file), anchor
}

func TestTheManualsLinksResolve(t *testing.T) {
	pages := readManual(t)
	for name, page := range pages {
		for _, link := range page.links {
			file, anchor := resolveLink(name, link)
			if _, err := fs.Stat(repository(), file); err != nil {
				t.Errorf("%s links to %s, which does not exist", name, link)
			} else if target, isPage := pages[file]; isPage && anchor != "" && !slices.Contains(target.anchors, anchor) {
				t.Errorf("%s links to %s, but that page has only %q", name, link, target.anchors)
			}
		}
	}
}

func TestEveryPageIsTwoClicksFromTheREADME(t *testing.T) {
	pages := readManual(t)
	reached := []string{"README.md"}
	for range 2 {
		for _, name := range slices.Clone(reached) {
			for _, link := range pages[name].links {
				file, _ := resolveLink(name, link)
				reached = append(reached, file)
			}
		}
	}
	for name := range pages {
		if !slices.Contains(reached, name) {
			t.Errorf("no chapter links to %s", name)
		}
	}
}

func TestTheManualsCommandLinesParse(t *testing.T) {
	for name, page := range readManual(t) {
		for _, script := range page.scripts {
			for _, fault := range commandLineFaults(script) {
				t.Errorf("%s: %v", name, fault)
			}
		}
	}
	for _, wrong := range []string{"rein nonesuch", "rein mcp nonesuch", "x=$(rein -p hi --nonesuch)", "git diff | A=b rein sessions cost --model opus",
		"go run ./cmd/rein --output-format yaml", "rein team add", "rein 'unclosed"} {
		if len(commandLineFaults(wrong)) != 1 {
			t.Errorf("the check passes %s", wrong)
		}
	}
}

// commandLineFaults checks each run of rein in a shell script, and runs none.
func commandLineFaults(script string) (faults []error) {
	file, err := syntax.NewParser().Parse(strings.NewReader(script), "")
	if err != nil {
		return []error{err}
	}
	for node := range syntax.Preorder(file) {
		call, isCall := node.(*syntax.CallExpr)
		if !isCall {
			continue
		}
		words := make([]string, len(call.Args))
		for i, word := range call.Args {
			words[i], _ = expand.Literal(nil, word) // A substitution counts as an empty word.
		}
		for _, program := range [][]string{{"rein"}, {"./rein"}, {"go", "run", "./cmd/rein"}} {
			if len(words) >= len(program) && slices.Equal(words[:len(program)], program) {
				if err := checkCommandLine(words[len(program):]); err != nil {
					faults = append(faults, fmt.Errorf("%q: %w", words, err))
				}
			}
		}
	}
	return faults
}

func checkCommandLine(args []string) error {
	root := NewCommand()
	root.InitDefaultCompletionCmd()
	args, _ = normalise(root, args)
	cmd, rest, err := root.Find(args)
	if err != nil {
		return err
	}
	cmd.InitDefaultHelpFlag()
	if err := cmd.ParseFlags(rest); err != nil {
		return err
	}
	// The manual's prompts start with a capital or a slash, so any other word was meant as a subcommand.
	words := cmd.Flags().Args()
	takesNoWords := cmd == root || cmd.Args == nil && cmd.HasSubCommands()
	if takesNoWords && len(words) > 0 && regexp.MustCompile(`^[a-z-]+$`).MatchString(words[0]) {
		return fmt.Errorf("%s has no subcommand %s", cmd.CommandPath(), words[0])
	}
	return cmd.ValidateArgs(words)
}
