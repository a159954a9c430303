module github.com/rein/rein/internal/provider/openai/official

go 1.26.0

require (
	github.com/openai/openai-go/v3 v3.105.0
	github.com/rein/rein v0.0.0
)

require (
	github.com/coder/websocket v1.8.15 // indirect
	github.com/tailscale/hujson v0.0.0-20260727124030-b80ff77dac4f // indirect
	github.com/tidwall/gjson v1.20.1 // indirect
	github.com/tidwall/match v1.1.1 // indirect
	github.com/tidwall/pretty v1.2.1 // indirect
	github.com/tidwall/sjson v1.2.5 // indirect
	golang.org/x/net v0.65.0 // indirect
	golang.org/x/text v0.45.0 // indirect
)

replace github.com/rein/rein => ../../../..
