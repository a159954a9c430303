# Says how PowerShell itself reads the scripts and defines the cmdlets named on standard input. It runs none of them.
using namespace System.Management.Automation.Language
$ErrorActionPreference = 'Stop'
$question = [Console]::In.ReadToEnd() | ConvertFrom-Json

$readings = foreach ($script in $question.scripts) {
    $errors = $null
    $tree = [Parser]::ParseInput($script, [ref]$null, [ref]$errors)
    if ($errors) { @{ Invalid = $true }; continue }
    $reading = @{ Commands = @(); Outputs = 0; Methods = @(); Types = @() }
    foreach ($node in $tree.FindAll([Func[Ast, bool]][Delegate]::CreateDelegate([Func[Ast, bool]], [Ast], [Type].GetMethod('IsInstanceOfType')), $true)) {
        if ($node -is [CommandAst]) {
            $words = [Collections.Generic.List[object]]::new()
            foreach ($element in $node.CommandElements) {
                if ($element -is [CommandParameterAst]) {
                    $words.Add($element.ErrorPosition.Text)
                    if (-not ($element = $element.Argument)) { continue }
                }
                if ($element -is [ParenExpressionAst] -or $element -is [ArrayExpressionAst]) {
                    $words.Add($(try { [string]$element.SafeGetValue() } catch { $null }))
                } elseif ($element -is [StringConstantExpressionAst]) { $words.Add($element.Value) }
                elseif ($element -is [ConstantExpressionAst]) { $words.Add($element.Extent.Text) }
                else { $words.Add($null) }
            }
            $reading.Commands += , $words
        }
        elseif ($node -is [FileRedirectionAst] -and $node.Location.Extent.Text -ne '$null') { $reading.Outputs++ }
        elseif ($node -is [InvokeMemberExpressionAst]) { $reading.Methods += $node.Member.Extent.Text }
        elseif ($node -is [TypeConstraintAst] -or $node -is [TypeExpressionAst]) { $reading.Types += $node.TypeName.FullName }
    }
    $reading
}

$aliases = @{}
foreach ($alias in Get-Alias) { $aliases[$alias.Name] = $alias.Definition.ToLower() }

$cmdlets = @{}
foreach ($name in $question.cmdlets) {
    $cmdlets[$name] = @(foreach ($p in (Get-Command $name).Parameters.Values) {
        $position = ($p.ParameterSets.Values.Position | Measure-Object -Maximum).Maximum
        @{ Names = @((@($p.Name) + $p.Aliases).ToLower()); Switch = $p.SwitchParameter; Position = [int][math]::Max($position, -1) }
    })
}
@{ Readings = @($readings); Aliases = $aliases; Cmdlets = $cmdlets } | ConvertTo-Json -Depth 6 -Compress -EscapeHandling EscapeNonAscii
