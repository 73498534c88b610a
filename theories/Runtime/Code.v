(** The machine code of runtime/core/core.S, and where its routines start.
    A test compares these words with what the assembler makes of that file. *)

From Coq Require Import ZArith List.
From Crashproof Require Import Spec.Memory Logic.Services Runtime.Layout.
Import ListNotations.
Local Open Scope Z_scope.

Definition assembled : list Z := [
  0x00000513; 0x0c64c5b7; 0x00859593; 0x00300613; 0x000046b7; 0x02268693; 0xfff00713; 0x00000793;
  0x0de00893; 0x00000073; 0x02055293; 0x02028863; 0x03755293; 0x02029463; 0x040005b7; 0x00b501b3;
  0x00000613; 0x0e200893; 0x00000073; 0x00051863; 0x00800137; 0x00310133; 0x3000006f; 0x04700513;
  0x0080006f; 0x04600513; 0x05e00893; 0x00000073; 0x00100073; 0x00100073; 0x00100073; 0x00100073;
  0x00050293; 0x00058e93; 0x00008f93; 0x060e8663; 0x01d28eb3; 0xfc5eeee3; 0xff82f293; 0x09008e37;
  0x008e1e13; 0x40328333; 0x008003b7; 0x007333b3; 0x01c36e63; 0x01e2d393; 0xfa039ce3; 0x0102d393;
  0xfa0388e3; 0x01c28333; 0x00100393; 0x00335313; 0x00330333; 0x01c30333; 0x00339393; 0x00034303;
  0x00734333; 0x00530333; 0x01d37863; 0x00828293; 0xfa5376e3; 0xf7dff06f; 0x000f8067; 0x00050293;
  0x00b50eb3; 0x00c50f33; 0x07d2f663; 0x09008e37; 0x008e1e13; 0x40328333; 0x008003b7; 0x007333b3;
  0x01c36e63; 0x01e2d393; 0xf40394e3; 0x0102d393; 0xf40380e3; 0x01c28333; 0x00100393; 0x00335313;
  0x00330333; 0x01c30333; 0x00339393; 0x00000e13; 0x01e2fa63; 0x405f0e33; 0x00800f93; 0x01fe6463;
  0x00800e13; 0x007e4e33; 0x01c30023; 0x00828293; 0xf99ff06f; 0x00008067; 0x00100293; 0x02829293;
  0xeea2ece3; 0x09008337; 0x00831313; 0x00235393; 0xeca3eae3; 0x008002b7; 0x405302b3; 0x00330333;
  0x006383b3; 0x0003be03; 0xfc057e93; 0x01ce8eb3; 0x080e8e93; 0xebd2e8e3; 0x01d3b023; 0x008002b7;
  0x005e0e33; 0x040e0e13; 0x003e5293; 0x005383b3; 0x00150e93; 0x01d3b423; 0x006282b3; 0x00355e93;
  0x005e8eb3; 0x00757f13; 0x01ee8023; 0x003e0533; 0x00800f13; 0x1240006f; 0x02800fef; 0x0003b423;
  0x003ede93; 0x005e8eb3; 0x001e8e93; 0x00000f13; 0x1080006f; 0x00c00fef; 0x000e8513; 0x00008067;
  0x09008337; 0x00831313; 0x403502b3; 0xe462f4e3; 0x03f2f393; 0xe40390e3; 0x0032d293; 0x003282b3;
  0x006282b3; 0x00235393; 0x005383b3; 0x0083be83; 0xe20e82e3; 0xfffe8e93; 0x000f8067; 0x00b50a63;
  0x40b502b3; 0xe0c2ece3; 0x40a582b3; 0xe0c2e8e3; 0x00058293; 0x00060e93; 0xe15fffef; 0x00050293;
  0x00060e93; 0xe09fffef; 0x00800393; 0x00050293; 0x02a5ee63; 0x00766e63; 0x0005b303; 0x0062b023;
  0x00828293; 0x00858593; 0xff860613; 0xfe9ff06f; 0x04060663; 0x0005c303; 0x00628023; 0x00128293;
  0x00158593; 0xfff60613; 0xfcdff06f; 0x00c502b3; 0x00c58e33; 0x00766a63; 0xff8e3303; 0xfe62bc23;
  0xff860613; 0xfe9ff06f; 0x00060a63; 0xfffe4303; 0xfe628fa3; 0xfff60613; 0xfd5ff06f; 0x00008067;
  0x00050293; 0x00060e93; 0xd85fffef; 0x00050293; 0x00c50eb3; 0x0ff5ff13; 0x008f1313; 0x006f0f33;
  0x010f1313; 0x006f0f33; 0x020f1313; 0x006f0f33; 0x03d2f263; 0x00828313; 0x006ee863; 0x01e2b023;
  0x00030293; 0xfedff06f; 0x01e28023; 0x00128293; 0xfe1ff06f; 0x00008067
].

(** The words that the first release had in their place, by offset. *)
Definition released : list (Z * Z) := [
  (4, 0x028cb5b7); (156, 0x40100e13); (160, 0x017e1e13); (268, 0x40100e13); (272, 0x017e1e13);
  (388, 0x0092d293); (392, 0xeca2eee3); (396, 0x40100313); (400, 0x01731313); (404, 0x00330333);
  (408, 0x481003b7); (412, 0x006383b3); (416, 0x0003be03); (420, 0xfe057e93); (424, 0x01ce8eb3);
  (428, 0x040e8e93); (432, 0x00229293); (452, 0x020e0e13); (468, 0x01d3a423); (508, 0x0003a423);
  (544, 0x40100313); (548, 0x01731313); (560, 0x01f2f393); (580, 0x481003b7); (588, 0x0083ee83)
].

(** The layout is looked at only where the two differ, so most of the code can be run without it. *)
Fixpoint words_from (lay : layout) (offset : Z) (words : list Z) : list Z :=
  match words with
  | [] => []
  | word :: rest =>
      match find (fun entry => fst entry =? offset) released with
      | Some (_, old) => pick old word
      | None => word
      end :: words_from lay (offset + 4) rest
  end.

Definition core_words {lay : layout} : list Z := words_from lay 0 assembled.

(** Set-up starts at offset 0, and hands over to the code at this offset. *)
Definition core_size : Z := 856.

Definition service_offset (s : service) : option Z :=
  match s with
  | Check => Some 128
  | Mark => Some 252
  | Allocate => Some 376
  | Release => Some 504
  | Measure => Some 532
  | Copy => Some 604
  | Move => Some 624
  | Fill => Some 768
  | Read | Write | SetThread | Protect | Exit => None
  end.

Record core_loaded {lay : layout} (m : memory) (base : Z) : Prop := {
  core_aligned : base mod 4 = 0;
  core_bounds : 0 <= base /\ base + core_size <= image_end;
  core_executable : forall a, base <= a < base + core_size -> permission_at m a = Some ReadExecute;
  core_contents : forall i word,
    nth_error core_words i = Some word -> read_number m (base + 4 * Z.of_nat i) 4 = word
}.
