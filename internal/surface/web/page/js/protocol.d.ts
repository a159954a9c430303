// What the page reads of docs/serve-protocol.md.

export interface Device { id: string; name: string; paired: string; connected: boolean; current: boolean }
export interface Server { version: string; folders: string[]; device: Device }

export interface Session {
  id: string;
  folder: string;
  title: string;
  name: string;
  state: "idle" | "waiting" | "running" | "requires_action" | "interrupted" | "elsewhere";
  loaded: boolean;
  questions: number;
  queued: number;
  cost_usd: number;
  modified: string;
  model?: string;
  mode?: string;
  context_tokens?: number;
  window?: number;
  hits?: { excerpt: string }[];
}

export type Input = Record<string, unknown>;
export interface Attachment { type: "image" | "document"; source: { type: "base64"; media_type: string; data: string } }
export interface ToolUse { type: "tool_use"; id: string; name: string; input?: Input }
export interface ToolResult { type: "tool_result"; tool_use_id: string; content?: string | Block[]; is_error?: boolean }
export type Block = { type: "text"; text: string } | { type: "thinking"; thinking: string } | Attachment | ToolUse | ToolResult;

export interface Chat {
  type: "user" | "assistant";
  uuid: string;
  message: { content: string | Block[] };
  parent_tool_use_id?: string | null;
  isSynthetic?: boolean;
  error?: string;
  diff?: string;
  tool_use_result?: { agentId?: string; answers?: Record<string, string>; plan?: string } | null;
}

export type StreamEvent =
  | { type: "content_block_start"; content_block: Block }
  | { type: "content_block_delta"; delta: { text?: string; thinking?: string } }
  | { type: "message_start" };

export interface FileChange { path: string; change: string; lines_added: number; lines_removed: number; reason?: string; diff?: string }
export interface Receipt {
  prompt_id: string;
  files: FileChange[] | null;
  commands_after_last_change: { command: string; exit_code: number | null }[] | null;
  not_covered?: string[];
  cost_usd: number;
}
export interface Result {
  type: "result";
  uuid: string;
  is_error: boolean;
  result?: string;
  errors?: string[];
  num_turns: number;
  duration_ms: number;
  terminal_reason?: string;
  receipt?: Receipt;
}

export type System = { type: "system"; uuid: string; agent_id?: string } & (
  | { subtype: "init" | "background_tasks_changed" | "task_progress" }
  | { subtype: "notice" | "context_shaped"; message: string }
  | { subtype: "status"; status: string | null }
  | { subtype: "api_retry"; attempt: number; max_retries: number; message: string }
  | { subtype: "call_output"; tool_use_id: string; tail: string }
  | { subtype: "permission_denied"; tool_use_id: string }
  | { subtype: "reply_withdrawn"; uuids: string[] }
  | { subtype: "compact_boundary"; compact_metadata?: { pre_tokens?: number; post_tokens?: number } }
  | { subtype: "task_started"; task_id: string; tool_use_id: string; description: string; subagent_type?: string }
  | { subtype: "task_notification"; task_id: string; tool_use_id: string; status: string; summary: string }
);

export interface RuleUpdate { type: "addRules"; destination: string; rules: { toolName: string; ruleContent?: string }[] }
export interface Choice {
  question: string;
  header?: string;
  multiSelect?: boolean;
  options?: { label: string; description?: string; preview?: string }[];
}
export interface Permission {
  subtype: "can_use_tool";
  tool_name: string;
  tool_use_id: string;
  input: Input | null;
  description?: string;
  decision_reason?: string;
  permission_suggestions?: RuleUpdate[];
  agent_id?: string;
  requires_user_interaction?: boolean;
  diff?: string;
}
export interface Field {
  type?: string;
  title?: string;
  description?: string;
  format?: string;
  default?: unknown;
  minimum?: number;
  maximum?: number;
  minLength?: number;
  maxLength?: number;
  enum?: string[];
  enumNames?: string[];
  oneOf?: { const: string; title?: string }[];
  anyOf?: { const: string; title?: string }[];
  items?: Field;
}
export interface Elicitation {
  subtype: "elicitation";
  mcp_server_name: string;
  message: string;
  url?: string;
  requested_schema?: { properties?: Record<string, Field>; required?: string[] } | null;
}
export interface Question { type: "control_request"; request_id: string; request: Permission | Elicitation }
export interface Queued { type: "prompt_queued"; uuid: string; text: string; attachments: number }

export type Message =
  | Chat | Result | System | Question | Queued
  | { type: "stream_event"; event: StreamEvent }
  | { type: "command_lifecycle"; command_uuid: string; state: string }
  | { type: "control_cancel_request"; request_id: string; answered_by?: string; behavior?: string };

export interface History { messages: Message[]; more: boolean }
export interface Reset extends History { type: "reset"; session: string; epoch: string; seq: number }
export interface Numbered { type: "event"; session: string; seq: number; message: Message }
export type Frame =
  | Reset | Numbered
  | ({ type: "hello" } & Server)
  | { type: "session"; session: Session }
  | { type: "reply"; message: { response: { subtype: string; request_id: string; response?: unknown; error?: string } } }
  | { type: "ok"; id: string }
  | { type: "error"; id?: string; error: string; code: string };

export interface Agent { task_id: string; tool_use_id: string; type: string; description: string; step: string; calls: number; cost_usd: number }
export interface Schedule { id: string; prompt: string; when: string; next: string }
export interface Status {
  model: string;
  effort: string;
  mode: string;
  modes: string[];
  tasks: { subject: string; status: string }[] | null;
  jobs: { task_id: string; description: string }[] | null;
  agents: Agent[] | null;
  schedules: Schedule[];
  proactive: boolean;
  paused: string;
}
export interface Command { name: string; description: string; argumentHint?: string }
export interface Model { value: string; resolvedModel: string; supportedEffortLevels: string[] }
export interface Prompt { uuid: string; time: string; text: string }
export interface Rewind { prompt: Prompt; conversation: boolean; files: FileChange[] | null; conflicts: FileChange[] | null; not_covered: string[] | null }
export interface Context {
  categories: { name: string; kind: string; tokens: number }[];
  totalTokens: number;
  maxTokens: number;
  autoCompactThreshold: number;
  isAutoCompactEnabled: boolean;
  memoryFiles: { path: string; tokens: number }[];
  mcpTools: { serverName: string; tokens: number }[];
}
export interface Spend {
  key: string;
  label?: string;
  replies: number;
  cost_usd: number;
  input_tokens: number;
  output_tokens: number;
  cache_read_input_tokens: number;
  cache_creation_input_tokens: number;
}
export interface Cost { total: Spend; by_model: Spend[] | null; by_turn: Spend[] | null; by_agent: Spend[] | null; unpriced: string[] | null }

/** The answer to each request that the page makes. */
export interface Answers {
  initialize: { commands: Command[] };
  get_status: Status;
  get_context_usage: Context;
  get_task_output: { output: string; truncated: boolean };
  list_models: { models: Model[] };
  rewind: Rewind;
  cancel_async_message: { cancelled: boolean };
  interrupt: unknown;
  proceed: unknown;
  stop_task: unknown;
  background_tasks: unknown;
  set_model: unknown;
  set_permission_mode: unknown;
  apply_flag_settings: unknown;
  rename_session: unknown;
}
