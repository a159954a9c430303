package powershell

import (
	"slices"
	"strings"

	"github.com/rein/rein/internal/safety/bash"
)

// A cmdlet is what is known of one.
type cmdlet struct {
	// class is the best that a call can have.
	class bash.Class
	// path is what it does to the files of its parameter Path.
	path  bash.Access
	usage usage
	// judge, unless nil, does the rest.
	judge func(*call, *bound)
}

const (
	paths   usage = "path=1 literalpath|pspath|lp= "
	filters usage = "filter= include= exclude= force "
	changes usage = "whatif|wi confirm|cf "
)

func cmdletNamed(name string) (cmdlet, bool) {
	for _, table := range []func(string) cmdlet{reader, editor, filter, runner} {
		if found := table(name); found.usage != "" {
			return found, true
		}
	}
	return cmdlet{}, false
}

func reader(name string) cmdlet {
	switch name {
	case "get-childitem":
		return cmdlet{bash.ReadOnly, bash.List, paths + "filter=2 include= exclude= force recurse|s|r depth= name file|af directory|ad hidden|ah|h", list}
	case "get-item":
		return cmdlet{bash.ReadOnly, bash.List, paths + filters, list}
	case "test-path":
		return cmdlet{bash.ReadOnly, bash.List, paths + "filter= include= exclude= pathtype|type= isvalid", nil}
	case "resolve-path":
		return cmdlet{bash.ReadOnly, bash.List, paths + "relative", nil}
	case "get-content":
		return cmdlet{bash.ReadOnly, bash.Read, paths + filters + "totalcount|first|head= tail|last= raw encoding= delimiter= readcount=", givesText}
	case "select-string":
		return cmdlet{bash.ReadOnly, bash.Read, `pattern=1 path=2 literalpath|pspath|lp= simplematch casesensitive quiet list notmatch allmatches raw
			context= encoding= include= exclude=`, nil}
	case "get-filehash":
		return cmdlet{bash.ReadOnly, bash.Read, paths + "algorithm=2", nil}
	case "import-csv":
		return cmdlet{bash.ReadOnly, bash.Read, paths + "delimiter=2 header= encoding=", nil}
	case "format-hex", "import-clixml", "import-powershelldatafile":
		return cmdlet{bash.Other, bash.Read, paths, nil}
	case "set-location", "push-location":
		return cmdlet{bash.ReadOnly, bash.List, paths + "passthru", changeFolder}
	case "pop-location": // It can only go back to a folder that is still counted as possible.
		return cmdlet{class: bash.ReadOnly, usage: "passthru"}
	}
	return cmdlet{}
}

func editor(name string) cmdlet {
	const text = "encoding= nonewline force " + changes
	switch name {
	case "set-content", "add-content":
		return cmdlet{bash.FileEdit, bash.Write, paths + text + "value=2 passthru", nil}
	case "clear-content":
		return cmdlet{bash.FileEdit, bash.Write, paths + filters + changes, nil}
	case "out-file":
		return cmdlet{bash.FileEdit, bash.Write, "path|filepath=1 literalpath|pspath|lp= encoding=2 nonewline force append noclobber width= inputobject= " + changes, nil}
	case "tee-object":
		return cmdlet{bash.FileEdit, bash.Write, "path|filepath=1 literalpath|pspath|lp= append inputobject=", nil}
	case "export-csv", "export-clixml", "start-transcript":
		return cmdlet{bash.Other, bash.Write, paths + "encoding= force noclobber inputobject=", nil}
	case "new-item", "mkdir":
		return cmdlet{bash.FileEdit, bash.Write, "path=1 name= itemtype|type= value|target= force " + changes, create}
	case "remove-item":
		return cmdlet{bash.FileEdit, bash.Remove, paths + filters + changes + "recurse", nil}
	case "copy-item":
		return cmdlet{bash.FileEdit, bash.Read, paths + filters + changes + "destination=2 recurse passthru", transfer}
	case "move-item":
		return cmdlet{bash.FileEdit, bash.Remove, paths + filters + changes + "destination=2 passthru", transfer}
	case "rename-item":
		return cmdlet{bash.FileEdit, bash.Remove, paths + changes + "newname=2 force passthru", rename}
	case "set-item", "clear-item":
		return cmdlet{bash.Other, bash.Write, paths + filters + changes, nil}
	case "set-itemproperty":
		return cmdlet{bash.Other, bash.Write, paths + filters + changes + "name=2 value=3", nil}
	case "compress-archive":
		return cmdlet{bash.Other, bash.Read, "path=1 literalpath|pspath= destinationpath=2 compressionlevel= update force", nil}
	case "expand-archive":
		return cmdlet{bash.Other, bash.Read, "path=1 literalpath|pspath= destinationpath=2 force", unpack}
	}
	return cmdlet{}
}

// filter knows the cmdlets that touch no file. What their script blocks run is judged apart.
func filter(name string) cmdlet {
	harmless := func(u usage, judge func(*call, *bound)) cmdlet { return cmdlet{bash.ReadOnly, bash.List, u, judge} }
	switch name {
	case "write-output":
		return harmless("inputobject=1 noenumerate", nil)
	case "write-host":
		return harmless("object=1 nonewline foregroundcolor= backgroundcolor= separator=", nil)
	case "write-warning", "write-error":
		return harmless("message=1", nil)
	case "where-object":
		return harmless(`filterscript=1 property= value= eq ne gt ge lt le like notlike match notmatch contains notcontains in notin not
			ceq cne clike cnotlike cmatch cnotmatch`, narrow)
	case "sort-object":
		return harmless("property=1 descending unique casesensitive", narrow)
	case "select-object":
		return harmless("property=1 first= last= skip= index= unique expandproperty= excludeproperty=", narrow)
	case "foreach-object":
		return harmless("process=1 begin= end=", forEach)
	case "measure-object":
		return harmless("property=1 sum average maximum minimum line word character", nil)
	case "group-object":
		return harmless("property=1 noelement", nil)
	case "format-table":
		return harmless("property=1 autosize wrap hidetableheaders", nil)
	case "format-list":
		return harmless("property=1", nil)
	case "out-string":
		return harmless("stream width=", givesText)
	case "convertto-json":
		return harmless("inputobject=1 depth= compress", givesText)
	case "convertfrom-json":
		return harmless("inputobject=1 ashashtable depth=", nil)
	case "get-date":
		return harmless("format= uformat=", nil)
	case "start-sleep":
		return harmless("seconds=1 milliseconds|ms=", nil)
	case "get-location", "out-null", "out-host":
		return harmless(" ", nil)
	}
	return cmdlet{}
}

// cmdlet judges the call as one of a cmdlet.
func (c *call) cmdlet(name string) {
	// Parameters come in any order, so if one is not known, no start of them is certain.
	if slices.ContainsFunc(c.words, func(w word) bool { return !w.isKnown() && !w.isConstant() }) {
		c.part.Stem = name
	}
	known, ok := cmdletNamed(name)
	if !ok {
		c.otherCmdlet(name)
		return
	}
	b := known.usage.bind(c.words[1:])
	c.part.Class = known.class
	c.addBoundForms(name, b)
	// A value that is not known may be a script block, which many cmdlets run.
	if b.unlisted || b.unknown && !strings.HasPrefix(name, "write-") {
		c.lower(bash.Other)
	}
	if b.setsVariable {
		c.hide(name + " sets a variable that may change what other commands do")
	}
	if strings.Contains(string(known.usage), "path") && name != "start-process" {
		c.touchPaths(name, b, known.path)
	}
	if known.judge != nil {
		known.judge(c, b)
	}
	if among(name, "set-item new-item copy-item move-item rename-item set-content add-content") && slices.ContainsFunc(c.part.Files, mayBeNoFile) {
		c.redefines = name + " is given a path that cannot be known, which may define an alias or a function"
	}
}

// mayBeNoFile reports whether what is written may lie in a drive such as Alias:.
func mayBeNoFile(f bash.File) bool {
	start := strings.ToLower(strings.TrimLeft(f.Path, `"`))
	return f.Unknown && f.Access == bash.Write && !slices.ContainsFunc([]string{"/", "$env:temp/", "$home/"}, func(folder string) bool {
		return strings.HasPrefix(start, folder)
	})
}

// addBoundForms adds the spellings in which parameters have their whole names, or the first has none.
func (c *call) addBoundForms(name string, b *bound) {
	c.addForm(name, b.spelled)
	for _, path := range slices.Concat(b.values["path"], b.values["literalpath"]) {
		if c.spend(len(path.text)) && len(c.part.Forms) < 16 {
			c.addForm(name, []string{path.text})
		}
	}
	if len(b.spelled) > 1 && among(b.spelled[0], "-path -literalpath") {
		c.addForm(name, b.spelled[1:])
	}
}

// otherCmdlet judges one of which only the customs of PowerShell are known.
func (c *call) otherCmdlet(name string) {
	switch {
	case among(name, `set-alias new-alias import-alias set-variable new-variable clear-variable remove-variable add-type new-object add-member
		new-psdrive new-module import-module add-pssnapin invoke-history update-typedata update-formatdata set-psbreakpoint trace-command
		invoke-cimmethod invoke-wmimethod register-objectevent register-engineevent register-scheduledtask register-scheduledjob new-service
		switch-process`):
		c.runsUnknown(name + " can run code, or change what other commands do")
	case among(name, "format-volume clear-disk remove-partition"):
		c.part.Danger = "it erases a disk"
	case among(name, "invoke-webrequest invoke-restmethod start-bitstransfer"):
		if c.downloads = true; slices.ContainsFunc(c.words, word.isSplat) {
			c.touch(&c.part, word{text: "an -OutFile among its parameters"}, bash.File{Access: bash.Write}, false)
		}
	}
	if c.in.piped { // It may take any parameter from there.
		c.part.Stem = name
	}
	b := usage("path= literalpath|pspath|lp= filepath= infile= outfile= destinationpath=").bind(c.words[1:])
	c.addForm(name, b.spelled)
	c.touchAll(slices.Concat(b.values["path"], b.values["literalpath"], b.values["filepath"], b.values["infile"]), bash.File{Access: bash.Read}, true)
	c.touchAll(slices.Concat(b.values["outfile"], b.values["destinationpath"]), bash.File{Access: bash.Write}, true)
}

func givesText(c *call, _ *bound) { c.out.plain = true }

// narrow is for a cmdlet that passes on some of its input as it is.
func narrow(c *call, b *bound) {
	if b.unlisted || c.name == "select-object" && (b.has("property") || b.has("expandproperty")) {
		return
	}
	c.out = stream{plain: c.in.plain, files: slices.Clone(c.in.files)}
	for i := range c.out.files {
		c.out.files[i].Filtered = c.out.files[i].Filtered || c.name != "sort-object"
	}
}

// forEach judges ForEach-Object, which calls a method if it is given a name: ls | % Delete.
func forEach(c *call, b *bound) {
	for _, w := range c.words[1:] {
		if w.kind != blockWord && w.kind != parameterWord && !among(strings.ToLower(w.text), "name fullname basename extension length line path "+plainMethods) {
			c.runsUnknown("ForEach-Object may call " + brief(w.text))
		}
	}
	if b.unlisted {
		c.part.ExactOnly = true
	}
}
