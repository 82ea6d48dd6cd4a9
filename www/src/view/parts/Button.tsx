import type { ComponentChildren } from "preact";
import { Icon, type IconName } from "./Icon";

interface Props {
  onClick: () => void;
  icon?: IconName;
  /** The name of a button whose text does not say enough, or that has none. */
  label?: string;
  shortcut?: string;
  pressed?: boolean;
  /** A disabled button stays focusable, so that the focus is not lost when a click disables it. */
  disabled?: boolean;
  class?: string;
  tabIndex?: number;
  children?: ComponentChildren;
}

export function Button({ onClick, icon, label, shortcut, pressed, disabled, ...rest }: Props) {
  const hint = [label, shortcut && (label ? `(${shortcut})` : `Key: ${shortcut}`)].filter(Boolean);
  return (
    <button
      type="button"
      class={`${rest.class ?? ""} ${rest.children ? "" : "bare"}`}
      aria-label={label}
      aria-pressed={pressed}
      aria-disabled={disabled}
      title={hint.join(" ") || undefined}
      tabIndex={rest.tabIndex}
      onClick={disabled ? undefined : () => onClick()}
    >
      {icon && <Icon name={icon} />}
      {rest.children}
    </button>
  );
}
