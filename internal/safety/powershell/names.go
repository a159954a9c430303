package powershell

import (
	"runtime"
	"strings"
)

const onWindows = runtime.GOOS == "windows"

// PowerShell's own aliases, as alias=command.
const (
	aliases = ` ?=where-object %=foreach-object cd=set-location chdir=set-location clc=clear-content cli=clear-item clp=clear-itemproperty
		clv=clear-variable copy=copy-item cpi=copy-item cvpa=convert-path del=remove-item dir=get-childitem echo=write-output epal=export-alias
		epcsv=export-csv erase=remove-item etsn=enter-pssession exsn=exit-pssession fc=format-custom fhx=format-hex fl=format-list
		foreach=foreach-object ft=format-table fw=format-wide gal=get-alias gc=get-content gci=get-childitem gcm=get-command gdr=get-psdrive
		gi=get-item gjb=get-job gl=get-location gm=get-member gmo=get-module gp=get-itemproperty gps=get-process gpv=get-itempropertyvalue
		group=group-object gsn=get-pssession gu=get-unique gv=get-variable h=get-history history=get-history ghy=get-history clhy=clear-history
		icm=invoke-command iex=invoke-expression ihy=invoke-history ii=invoke-item ipal=import-alias ipcsv=import-csv ipmo=import-module
		irm=invoke-restmethod iwr=invoke-webrequest md=mkdir measure=measure-object mi=move-item move=move-item mp=move-itemproperty nal=new-alias
		ndr=new-psdrive ni=new-item nmo=new-module nsn=new-pssession nv=new-variable oh=out-host popd=pop-location pushd=push-location
		pwd=get-location r=invoke-history rcjb=receive-job rcsn=receive-pssession rd=remove-item rdr=remove-psdrive ren=rename-item ri=remove-item
		rjb=remove-job rmo=remove-module rni=rename-item rnp=rename-itemproperty rp=remove-itemproperty rsn=remove-pssession rv=remove-variable
		rvpa=resolve-path sajb=start-job sal=set-alias saps=start-process select=select-object set=set-variable si=set-item sl=set-location
		sls=select-string sp=set-itemproperty spjb=stop-job spps=stop-process sv=set-variable type=get-content where=where-object wjb=wait-job
		cls=clear-host sbp=set-psbreakpoint gbp=get-psbreakpoint rbp=remove-psbreakpoint ebp=enable-psbreakpoint dbp=disable-psbreakpoint
		gcs=get-pscallstack gerr=get-error gcb=get-clipboard scb=set-clipboard `
	// Elsewhere, these names are left to the system's programs.
	windowsAliases = ` ac=add-content cat=get-content clear=clear-host compare=compare-object cp=copy-item cpp=copy-itemproperty diff=compare-object
		kill=stop-process ls=get-childitem mount=new-psdrive mv=move-item ps=get-process rm=remove-item rmdir=remove-item sleep=start-sleep
		sort=sort-object start=start-process tee=tee-object write=write-output gsv=get-service sasv=start-service spsv=stop-service
		icim=invoke-cimmethod gcim=get-ciminstance rcim=remove-ciminstance scim=set-ciminstance ncim=new-ciminstance `
	// These hold only in Windows PowerShell 5.1.
	oldAliases = ` curl=invoke-webrequest wget=invoke-webrequest sc=set-content iwmi=invoke-wmimethod gwmi=get-wmiobject rwmi=remove-wmiobject
		swmi=set-wmiinstance trcm=trace-command asnp=add-pssnapin `
)

// unalias returns the command for a name in lower case, or else the name.
func unalias(name string, tables ...string) string {
	for _, table := range tables {
		if target, found := after(table, name+"="); found && name != "" {
			return target
		}
	}
	return name
}

// after returns the rest of the entry with a prefix, in a list that white space separates.
func after(list, prefix string) (rest string, found bool) {
	for _, blank := range []string{" ", "\t"} {
		if _, rest, found = strings.Cut(list, blank+prefix); found {
			return rest[:strings.IndexAny(rest+" ", " \n")], true
		}
	}
	return "", false
}

// surely returns the command that a name means in every PowerShell of a system.
func surely(name string, windows bool) string {
	if windows {
		return unalias(name, aliases, windowsAliases)
	}
	return unalias(name, aliases)
}

// Fold returns a command, or a pattern for commands, in the spelling in which
// allow rules match: without an alias, and in lower case unless the arguments
// are a program's, to which -d and -D may differ.
func Fold(text string) string {
	name, _, _ := strings.Cut(text, " ")
	args := text[len(name):]
	if strings.ContainsAny(name, `/\`) && !onWindows {
		return strings.ReplaceAll(name, `\`, "/") + args
	}
	if name = surely(strings.ToLower(name), onWindows); IsCmdlet(name) {
		args = strings.ToLower(args)
	}
	return strings.ReplaceAll(name, `\`, "/") + args
}

// FoldWidely is [Fold] for deny and ask rules. All is in lower case, a program
// loses its extension and a cmdlet its module, and an alias of any system or version counts.
func FoldWidely(text string) string {
	text = strings.ToLower(text)
	name, _, _ := strings.Cut(text, " ")
	args := text[len(name):]
	if strings.HasPrefix(name, "microsoft.powershell.") && IsCmdlet(baseName(name)) {
		name = baseName(name)
	} else if stem := withoutExtension(name); stem != "*" { // Else *.ps1 would be every command.
		name = stem
	}
	return unalias(name, aliases, windowsAliases, oldAliases) + args
}

// Synonyms returns the other patterns that a deny or ask rule means: rm* covers
// the cmdlet for which rm stands, and -Path may be left out.
func Synonyms(pattern string) (others []string) {
	name, args, _ := strings.Cut(FoldWidely(pattern), " ")
	if stem, ok := strings.CutSuffix(name, "*"); ok && args == "" && FoldWidely(stem) != stem {
		others = append(others, stem+" *")
	}
	if rest, ok := strings.CutPrefix(args, "-path "); ok && IsCmdlet(name) {
		others = append(others, name+" "+rest)
	}
	return others
}

// IsCmdlet reports whether a name in lower case has the form Verb-Noun.
func IsCmdlet(name string) bool {
	verb, _, found := strings.Cut(name, "-")
	return found && !strings.ContainsAny(name, `./\`) && among(verb, `add clear compare compress convert convertfrom convertto copy disable enable
		enter expand export find foreach format get group import install invoke join measure move new out pop publish push read receive register
		remove rename resolve restart save select send set show sort split start stop switch tee test trace uninstall unregister update wait where write`)
}

// baseName returns a command's name without its folder or its module.
func baseName(name string) string { return name[strings.LastIndexAny(name, `/\`)+1:] }

func withoutExtension(name string) string {
	if dot := strings.LastIndexByte(name, '.'); dot > 0 && among(name[dot+1:], "exe com cmd bat ps1") {
		return name[:dot]
	}
	return name
}

// among reports whether a word is in a list that white space separates.
func among(word, list string) bool {
	if !strings.Contains(list, word) {
		return false
	}
	for entry := range strings.FieldsSeq(list) {
		if entry == word {
			return true
		}
	}
	return false
}

// brief shortens source text for use in a reason.
func brief(text string) string {
	const longest = 60
	start, _, _ := strings.Cut(text[:min(len(text), longest)], "\n")
	if start != text {
		start += "…"
	}
	return strings.ToValidUTF8(start, "")
}
