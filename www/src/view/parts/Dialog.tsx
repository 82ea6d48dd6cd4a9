import type { ComponentChildren } from "preact";
import { useId, useLayoutEffect, useRef } from "preact/hooks";
import { dialog } from "../../state/preferences";
import { Button } from "./Button";

interface Props {
  title: string;
  class?: string;
  onClose?: () => void;
  children: ComponentChildren;
}

export function closeDialog(): void {
  dialog.value = null;
}

export function Dialog({ title, onClose = closeDialog, children, ...rest }: Props) {
  const ref = useRef<HTMLDialogElement>(null);
  const id = useId();
  useLayoutEffect(() => {
    const element = ref.current;
    element?.showModal();
    element?.querySelector<HTMLElement>("[data-focus]")?.focus();
    // Closing, unlike removal, gives the focus back.
    return () => element?.close();
  }, []);
  return (
    <dialog
      ref={ref}
      class={rest.class}
      aria-labelledby={id}
      onCancel={onClose}
      onPointerDown={({ target }) => target === ref.current && onClose()}
    >
      <div class="dialog-head">
        <h2 id={id}>{title}</h2>
        <Button icon="close" label="Close" onClick={onClose} />
      </div>
      <div class="dialog-body">{children}</div>
    </dialog>
  );
}
