import { useEffect } from "preact/hooks";
import { notice, tasks, type Task } from "../state/notices";
import { Button } from "./parts/Button";
import { ProgressBar } from "./parts/ProgressBar";

const SHOWN_MS = 8000;

export function Notices() {
  const shown = notice.value;
  const dismiss = () => (notice.value = null);
  useEffect(() => {
    if (!shown || shown.isError || shown.details?.length) return;
    const timer = setTimeout(dismiss, shown.action ? 2 * SHOWN_MS : SHOWN_MS);
    return () => clearTimeout(timer);
  }, [shown]);

  return (
    <div class="notices">
      {tasks.value.map((task) => (
        <Running key={task.control} {...task} />
      ))}
      <div aria-live="polite">
        {shown && (
          <div id="notice" class="toast" data-error={shown.isError}>
            <p>{shown.message}</p>
            {shown.action && (
              <Button
                onClick={() => {
                  dismiss();
                  shown.action?.run();
                }}
              >
                {shown.action.label}
              </Button>
            )}
            <Button icon="close" label="Dismiss" onClick={dismiss} />
            {Boolean(shown.details?.length) && (
              <ul tabIndex={0}>
                {shown.details?.map((detail, index) => (
                  <li key={index}>{detail}</li>
                ))}
              </ul>
            )}
          </div>
        )}
      </div>
    </div>
  );
}

function Running({ title, done, total, control }: Task) {
  const amount = [done, total].filter((n, index) => n > 0 || (index === 0 && total > 0));
  return (
    <div class="toast task">
      <p>
        {title}{" "}
        <span class="number muted">{amount.map((n) => n.toLocaleString("en")).join(" of ")}</span>
      </p>
      <ProgressBar label={title} done={done} total={total} />
      <Button onClick={() => control.abort()}>Cancel</Button>
    </div>
  );
}
