package llama

// Default returns the open model that suits this machine's memory. Each calls tools
// well, is under the Apache licence, and has few enough active weights for a processor.
func Default() string {
	const roomForTheLarge = 30 << 30 // A machine that is sold with 32 GB reports a little less.
	if totalMemory() >= roomForTheLarge {
		return "unsloth/Qwen3-Coder-30B-A3B-Instruct-GGUF:Q4_K_M"
	}
	return "unsloth/Qwen3-4B-Instruct-2507-GGUF:Q4_K_M"
}
