(* Which partitions are stable under uniform federation, when the players are alike, large or small. *)

Require Import Calm.

Theorem large_core_proof : large_core.
Proof.
  intros r players (Hr & _) Hlarge. apply only_local_in_the_core. intros n D Hincl Hne.
  pose proof (incl_Forall Hincl Hlarge) as (Hn & HD)%Forall_cons_iff.
  assert (Hvalid : valid D) by (split; [easy | eapply Forall_impl, HD; simpl; intros; lra]).
  assert (r <= q D) by (apply q_at_least; [easy | eapply Forall_impl, HD; simpl; intros; lra]).
  pose proof (mass_positive D Hvalid). apply (gain_sign r n D); [easy | lra | unfold appeal; nra].
Qed.

(* The smallest member of a set never gains by leaving with it. *)
Theorem small_core_proof : small_core.
Proof.
  intros r players (Hr & Hne & Hpos) Hsmall. apply (grand_in_the_core _ _ players); auto using grand_partition.
  intros S T E HS HT. apply (valid_part _ _ _ Hpos E) in HS.
  apply (valid_part players T S Hpos) in HT; [|permutation].
  destruct (smallest_member S HS) as (x & Hx & _ & Hxq). exists x. split; [easy|].
  rewrite E in Hsmall |- *. apply Forall_app in Hsmall as (?%q_at_most & ?%q_at_most); try easy.
  pose proof (mass_positive S HS). pose proof (mass_positive T HT). set (a := r + q S - 2 * x).
  apply (at_most_by _ _ (a * mass T + mass S * (a - (q T - q S))) (mass S * (mass S + mass T) ^ 2 / mass T));
    [positive | |].
  - rewrite !uniform_short, q_app, mass_app by auto. unfold a. field. lra.
  - apply Rplus_le_le_0_compat; apply Rmult_le_pos; unfold a; lra.
Qed.

Lemma error_of_equals r n C m : 0 < n -> Forall (eq n) C -> In m C -> uniform r m C = 1 + (r - n) / mass C.
Proof.
  intros Hn H Hm. assert (valid C) by (split; [now intros -> | eapply Forall_impl, H; now intros ? <-]).
  rewrite uniform_short, (q_of_equals n) by easy. rewrite Forall_forall in H. rewrite <- (H m Hm). unfold Rdiv. lra.
Qed.

Theorem equal_sizes_proof : equal_sizes.
Proof.
  intros r n players Hgame Hequal. pose proof Hgame as (Hr & Hne & Hpos).
  assert (Hn : 0 < n) by (destruct Hequal; [easy | subst; apply (Forall_inv Hpos)]).
  split; [|split].
  - intros Hsmall. apply only_grand_in_the_core; [exact _ | easy |]. intros S T m E Hm HT.
    assert (HS : valid S) by (apply (valid_part players S T); try easy; now intros ->).
    apply (valid_part players T S Hpos), mass_positive in HT; [|permutation]. apply mass_positive in HS.
    rewrite E in Hequal |- *. pose proof Hequal as (? & _)%Forall_app.
    rewrite !(error_of_equals r n), mass_app by auto with datatypes. apply Rplus_lt_compat_l, div_lt_iff; nra.
  - intros Hlarge. apply large_core_proof; [easy|]. eapply Forall_impl, Hequal. now intros ? <-.
  - intros -> P HP S rest E (HS & Hgain). destruct S as [|[m C] S]; [easy|]. apply Forall_inv in Hgain.
    destruct (seat_of_a_cut _ _ _ m C E (in_eq _ _)) as (HC & HmC & HmS).
    rewrite !(error_of_equals r r) in Hgain; try easy; [unfold Rdiv in Hgain; lra | |].
    + destruct HP as (EP & _). rewrite EP, Forall_concat, Forall_forall in Hequal. auto.
    + rewrite (sizes_of_a_cut _ _ _ _ HP E) in Hequal. now apply Forall_app in Hequal.
Qed.

(** * No size above r/3 *)

Notation thirds := (Forall (fun n => n <= 1 / 3)).

Lemma thirds_welcome C t : valid C -> thirds C -> 0 < t <= 1 / 3 -> welcomes 1 C t.
Proof.
  intros HC H Ht. rewrite Forall_forall in H. apply welcomes_if; try easy. intros m ?%H _ _.
  pose proof (q_bounded C HC). nra.
Qed.

Lemma thirds_never_rest A B P : valid A -> valid B -> thirds A -> thirds B -> q A <= q B -> ~ calm 1 (A :: B :: P).
Proof.
  intros HA HB HsA HsB Horder Hcalm. destruct (calm_pair 1 A B _ Hcalm (in_eq _ _)) as (HAB & HBA).
  destruct (smallest_member A HA) as (x & Hx & _ & Hxq). destruct (smallest_member B HB) as (y & Hy & _ & Hyq).
  destruct (largest_member B HB) as (z & Hz & _ & Hzq). pose proof (proj1 (Forall_forall _ _) HsB z Hz).
  simpl in *. apply (a_large_member_moves A B x y) with (z := z); try easy; try lra.
  - apply HAB, thirds_welcome; try easy. lra.
  - apply HBA, thirds_welcome; try easy. lra.
  - apply HBA, thirds_welcome; try easy. lra.
Qed.

Theorem third_r_proof : third_r.
Proof.
  intros r players (Hr & Hne & Hpos) Hsmall P HP. pose proof (partition_valid _ _ Hpos HP) as Hvalid. split.
  - intros Hcalm%individually_stable_is_calm%(scaled_calm r Hr); [|easy]. destruct HP as (E & _).
    destruct P as [|A [|B P]]; [now apply Permutation_sym, Permutation_nil in E | easy | exfalso].
    assert (Hthirds : forall C, In C (A :: B :: P) -> valid (scaled r C) /\ thirds (scaled r C)).
    { rewrite E, Forall_concat in Hsmall. rewrite Forall_forall in Hsmall, Hvalid. intros C HC.
      split; [auto using scaled_valid|]. apply Forall_map. eapply Forall_impl, Hsmall, HC.
      simpl. intros. apply div_le_iff; lra. }
    destruct (Hthirds A), (Hthirds B); auto with datatypes. cbn [map] in Hcalm.
    destruct (Rle_dec (q (scaled r A)) (q (scaled r B))); [|apply (calm_permuted _ _ _ (perm_swap _ _ _)) in Hcalm];
      revert Hcalm; apply thirds_never_rest; try easy; lra.
  - intros (C & -> & E)%(one_coalition_is_everyone _ _ HP). apply one_coalition_is_stable. intros n (D & ED)%take_out.
    rewrite ED in E |- *. rewrite E in Hsmall, Hpos. apply Forall_inv in Hsmall.
    apply Forall_cons_iff in Hpos as (Hn & HD).
    destruct (empty_or_not D) as [-> | ?]; [lra|]. assert (valid D) by easy. pose proof (q_bounded D ltac:(easy)).
    left. apply (gain_sign r n D); try easy. unfold appeal. nra.
Qed.
