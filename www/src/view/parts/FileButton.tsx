import type { ComponentChildren } from "preact";
import { useRef } from "preact/hooks";
import { pickedFrom, type Picked } from "../../files/disk";
import { Button } from "./Button";

interface Props {
  id: string;
  multiple?: boolean;
  /** Picks a folder, and gives every file in it. */
  folder?: boolean;
  class?: string;
  onPick: (files: Picked[]) => void;
  children: ComponentChildren;
}

export function FileButton({ id, multiple, folder, onPick, children, ...rest }: Props) {
  const input = useRef<HTMLInputElement>(null);
  return (
    <>
      <Button
        class={rest.class}
        icon={folder ? "folder" : "file"}
        onClick={() => input.current?.click()}
      >
        {children}
      </Button>
      <input
        ref={input}
        id={id}
        type="file"
        hidden
        multiple={multiple}
        {...{ webkitdirectory: folder }}
        onChange={({ currentTarget }) => {
          onPick(pickedFrom(currentTarget.files));
          // Otherwise the same file could not be picked again.
          currentTarget.value = "";
        }}
      />
    </>
  );
}
