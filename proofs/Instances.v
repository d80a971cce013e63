(* Tactics that settle a statement about one game whose numbers are written out. The tests use them to have Coq confirm,
   from the definitions, what sim.Game answers. No theorem rests on this file. *)

From Coq Require Classical_Prop.
Require Export Blends.

#[export] Instance local_proper r n : Proper (@Permutation R ==> eq) (local r n).
Proof. easy. Qed.

Fixpoint all {A} (P : A -> Prop) items := match items with [] => True | x :: rest => P x /\ all P rest end.

Lemma all_spec {A} (P : A -> Prop) items : all P items <-> forall x, In x items -> P x.
Proof. rewrite <- Forall_forall. induction items; simpl; [|rewrite Forall_cons_iff]; intuition. Qed.

(* Every way to take one item out of a list, and every way to cut a list in two. *)
Fixpoint picks {A} (items : list A) : list (A * list A) :=
  match items with [] => [] | x :: rest => (x, rest) :: map (fun p => (fst p, x :: snd p)) (picks rest) end.
Fixpoint cuts {A} (items : list A) : list (list A * list A) :=
  match items with
  | [] => [([], [])]
  | x :: rest => map (fun p => (x :: fst p, snd p)) (cuts rest) ++ map (fun p => (fst p, x :: snd p)) (cuts rest)
  end.

Lemma picks_sound {A} (items : list A) : forall p, In p (picks items) -> Permutation items (fst p :: snd p).
Proof.
  induction items as [|x rest IH]; [easy|]. intros p [<- | (q & <- & E%IH)%in_map_iff]; [easy|].
  rewrite E. apply perm_swap.
Qed.

Lemma picks_complete {A} (x : A) items : In x items -> exists rest, In (x, rest) (picks items).
Proof.
  induction items as [|y items IH]; [easy|]. intros [-> | (rest & ?)%IH]; [eexists; now left|].
  exists (y :: rest). right. apply in_map_iff. now exists (x, rest).
Qed.

Lemma cuts_sound {A} (items : list A) : forall p, In p (cuts items) -> Permutation items (fst p ++ snd p).
Proof.
  induction items as [|x rest IH]; [now intros ? [<- | []]|].
  intros p [(q & <- & ?%IH)%in_map_iff | (q & <- & ?%IH)%in_map_iff]%in_app_or; simpl; auto using Permutation_cons_app.
Qed.

Lemma cuts_complete {A} (items : list A) : forall S T, Permutation items (S ++ T) ->
  exists p, In p (cuts items) /\ Permutation S (fst p).
Proof.
  induction items as [|x rest IH]; intros S T E.
  - apply cut_of_nil in E as (-> & _). exists ([], []). simpl. auto.
  - apply cut_of_cons in E as [(S' & ES & (p & ? & E)%IH) | (T' & _ & (p & ? & E)%IH)].
    + exists (x :: fst p, snd p). rewrite ES, E. split; [apply in_or_app; left; apply in_map_iff; eauto | easy].
    + exists (fst p, x :: snd p). split; [apply in_or_app; right; apply in_map_iff; eauto | easy].
Qed.

Section Listed.
  Variable error : R -> coalition -> R.
  Hypothesis any_order : ignores_order error.

  Definition listed_rational P := all (fun C => all (fun n => error n C <= error n [n]) C) P.
  Definition listed_move n A B := error n (n :: B) < error n A /\ all (fun m => error m (n :: B) <= error m B) B.
  Definition listed_individual P := listed_rational P /\
    all (fun a => all (fun b => all (fun n => ~ listed_move n (fst a) (fst b)) (fst a)) (picks (snd a))) (picks P).
  Definition listed_block (S : list (R * coalition)) :=
    match S with [] => False | _ => all (fun seat => error (fst seat) (map fst S) < error (fst seat) (snd seat)) S end.
  Definition listed_core P := all (fun cut => ~ listed_block (fst cut)) (cuts (seats P)).

  Lemma rational_listed P : Forall (rational error) P <-> listed_rational P.
  Proof. unfold listed_rational, rational. rewrite Forall_forall, all_spec. now setoid_rewrite all_spec. Qed.

  Lemma individual_listed P : individually_stable error P <-> listed_individual P.
  Proof.
    unfold individually_stable, listed_individual, listed_move, can_move. rewrite rational_listed.
    apply and_iff_compat_l. repeat setoid_rewrite all_spec. split.
    - intros H a Ea%picks_sound b Eb%picks_sound n. apply (H _ _ (snd b)). now rewrite <- Eb.
    - intros H A B rest n E. destruct (picks_complete A P) as (others & HA); [rewrite E; now left|].
      rewrite (picks_sound _ _ HA) in E. apply Permutation_cons_inv in E.
      destruct (picks_complete B others) as (last & HB); [rewrite E; now left|]. apply (H _ HA _ HB).
  Qed.

  Lemma block_listed S : blocks error S <-> listed_block S.
  Proof.
    unfold blocks, listed_block. destruct S as [|seat S]; [tauto|]. rewrite all_spec, Forall_forall.
    split; [intros (_ & H) | intros H; split; [easy|]]; intros [n C]; apply (H (n, C)).
  Qed.

  Lemma core_listed P : core_stable error P <-> listed_core P.
  Proof.
    unfold core_stable, listed_core. rewrite all_spec. setoid_rewrite <- block_listed. split.
    - intros H cut ?%cuts_sound. eauto.
    - intros H S rest (cut & Hcut & E)%cuts_complete (Hne & Hgain). apply (H _ Hcut). split.
      + intros Enil. rewrite Enil in E. now apply Permutation_sym, Permutation_nil in E.
      + apply (Permutation_Forall E). eapply Forall_impl, Hgain. intros [n C]. now rewrite E.
  Qed.
End Listed.

Ltac written_out := cbv - [IZR Rplus Rminus Rmult Rdiv Rinv Ropp pow Rle Rlt Rle_dec not].

(* Works through "and", "or" and "not", down to comparisons of numbers. *)
Ltac decide_numbers :=
  lazymatch goal with
  | |- True => exact I
  | |- ~ False => exact (fun contradiction => contradiction)
  | |- _ /\ _ => split; decide_numbers
  | |- ~ ~ _ => let H := fresh in intros H; apply H; clear H; decide_numbers
  | |- ~ (_ /\ _) => apply Classical_Prop.or_not_and; first [left; decide_numbers | right; decide_numbers]
  | _ => lra
  end.

Ltac follow_greedy :=
  repeat match goal with |- context [Rle_dec ?a ?b] =>
    let H := fresh in destruct (Rle_dec a b) as [H | H]; try (exfalso; lra); clear H
  end.

Ltac confirm :=
  rewrite ?rational_listed, ?individual_listed, ?core_listed by exact _;
  written_out; follow_greedy; written_out; decide_numbers.
