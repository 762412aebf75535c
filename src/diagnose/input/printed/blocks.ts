// Finds what `kubectl describe` and `kubectl get` printed, alone in a file or anywhere in a CI job's log.
import { undecorated } from '../decoration.ts';

const MAX_BYTES = 64 << 20;
/** A termination message is at most 80 lines, which kubectl prints without indenting them. */
const MAX_MESSAGE_LINES = 100;

const DESCRIPTION = /^( *)Name:(?: {2,}|\t+)[-\w.:]+\s*$/;
const EVENTS_HEADER = /^( *)(?:NAMESPACE\s+)?LAST SEEN\s+TYPE\s+REASON\s/;
const EVENT_ROW = /^\s*(?:\S+\s+)?(?:\d\w+|<\w+>)(?: \(x\d+ over \S+\))?\s+(?:Normal|Warning)\s/;
const STATUSES_HEADER = /^( *)(?:NAMESPACE\s+)?NAME\s+(?:READY\s+STATUS\s+RESTARTS|STATUS\s+ROLES)\s/;
const STATUS_ROW = /^[-\w./]+\s+(?:(?:[-\w./]+\s+)?\d+\/\d+\s+[A-Z]|(?:Ready|NotReady|Unknown)\b)/;
const DESCRIBED_LINE =
  /^(?:\s|$|(?!Error|Warning)[A-Z][-\w /()]{0,60}:(?:\s|$)|No (?:resource quota|LimitRange)|Resource (?:Quotas|Limits))/;

export interface PrintedLine {
  text: string;
  line: number;
}

export interface Block {
  form: 'description' | 'events' | 'statuses';
  lines: PrintedLine[];
}

export class PrintedBlocks {
  readonly blocks: Block[] = [];
  /** Whether there was more than is kept. The rest is read as a log. */
  isFull = false;
  #open: Block | undefined;
  #indent = 0;
  #bytes = 0;
  #messageLines = 0;
  #isInEvents = false;

  /** Takes its lines out of `text`, which is in Latin-1, and leaves them blank. */
  take(text: string, firstLine: number): string {
    if (this.isFull || !(this.#open || /Name:[ \t]\s|Name:\t|LAST SEEN|NAME {2}/.test(text))) return text;
    const lines = text.split('\n');
    return lines
      .map((raw, index) => ((index === lines.length - 1 && !raw) || this.#takes(raw, firstLine + index) ? '' : raw))
      .join('\n');
  }

  #takes(raw: string, line: number): boolean {
    if (!this.#open && !/Name:|LAST SEEN|NAME {2}/.test(raw)) return false;
    // A runner's timestamp on an empty line may have lost the space after it.
    const whole = undecorated(`${Buffer.from(raw, 'latin1').toString().trimEnd()} `).trimEnd();
    const start = DESCRIPTION.exec(whole) ?? EVENTS_HEADER.exec(whole) ?? STATUSES_HEADER.exec(whole);
    const indent = start?.[1]?.length ?? 0;
    if (start && (this.#open?.form !== 'description' || indent <= this.#indent)) {
      this.#open = {
        form: DESCRIPTION.test(whole) ? 'description' : EVENTS_HEADER.test(whole) ? 'events' : 'statuses',
        lines: [],
      };
      this.blocks.push(this.#open);
      this.#indent = indent;
      this.#isInEvents = false;
      this.#messageLines = 0;
    }
    const text = whole.slice(Math.min(this.#indent, whole.search(/\S|$/)));
    if (this.#open?.lines.length && !this.#continues(text)) this.#open = undefined;
    if (!this.#open) return false;
    this.#bytes += text.length + 50;
    this.isFull = this.#bytes > MAX_BYTES;
    const last = this.#open.lines.at(-1);
    if (last && this.#messageLines++ > 0 && this.#isInMessage(last, text)) last.text += `\n${text}`;
    else {
      this.#open.lines.push({ text, line });
      this.#messageLines = Number(/^ {6}Message:/.test(text) && this.#isTerminated());
    }
    return true;
  }

  #isTerminated(): boolean {
    return this.#open?.lines.slice(-3).some(({ text }) => /State:\s+Terminated/.test(text)) ?? false;
  }

  #isInMessage(last: PrintedLine, text: string): boolean {
    return (
      this.#messageLines < MAX_MESSAGE_LINES && last.text.startsWith('      Message:') && !/^ +Exit Code:/.test(text)
    );
  }

  #continues(text: string): boolean {
    if (this.#open?.form === 'events') return text === '' || EVENT_ROW.test(text);
    if (this.#open?.form === 'statuses') return STATUS_ROW.test(text);
    if (this.#messageLines > 0 && this.#messageLines < MAX_MESSAGE_LINES) return true;
    // Nothing comes after the Events.
    if (this.#isInEvents) return /^\s*$|^\s+(?:Type|-+|Normal|Warning)\s/.test(text);
    this.#isInEvents = text.startsWith('Events:');
    return DESCRIBED_LINE.test(text);
  }
}
